/** Hosts, or with `?room=` joins. It does nothing about moves but note them. */
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import tally from './tally.js';

const url = location.origin;
const room = new URLSearchParams(location.search).get('room');
const client = room ? await join(tally, { url, room }) : await host(tally, { url });
const chimes = () => client.all('clock')[0]?.chimes;

/** For each move: how long no news came, and how much game time was lost. */
const moves = [];
let last = { atMs: performance.now(), chimes: 0 };
let wentBack;
client.on('migrate', (move) => ({ wentBack } = move));
setInterval(() => {
  const now = { atMs: performance.now(), chimes: chimes(), tick: client.stats.judgedTick };
  if (wentBack !== undefined) {
    moves.push({
      wentBack,
      pauseMs: now.atMs - last.atMs,
      lostMs: Math.max(0, 100 * (last.chimes - now.chimes)),
    });
    wentBack = undefined;
  }
  if (now.tick !== last.tick) last = now;
}, 5);
Object.assign(window, { client, chimes, moves });
