/** One player in one case on virtual time. */
import { simulate } from 'tautline/testing';
import { EFFECT_EVERY_MS, RTT_MS, SPEED, turnsOf } from './game.js';
import { startEffect, tautlineGame } from './tautline-game.js';

const WARM_UP_MS = 2000;
const STRIDE_MS = 20;

export function runVirtualCell(scenario, settings, seed) {
  const { network, trace, load, stall, effect, durationMs } = scenario;
  const game = tautlineGame().with(settings);
  const sim = simulate(game, { seed, network: { rttMs: RTT_MS, ...network } });
  const client = sim.join({ trace });
  const avatar = sim.avatarOf(client);
  const player = sim.playerOf(client);
  sim.run(WARM_UP_MS);

  const corrections = [];
  client.on('correction', (correction) => corrections.push(correction));
  client.on('close', (error) => {
    throw error;
  });
  if (load) sim.slowRoom(load);
  const nextTurn = turnsOf(seed);
  let turnAtMs = 0;
  let walkedMetres = 0;
  let effectSeen = false;
  let frozenMs = 0;
  let longestWaitMs = 0;
  for (let ms = 0; ms < durationMs; ms += STRIDE_MS) {
    if (ms >= turnAtMs) {
      const { walk, turn, holdMs } = nextTurn();
      client.hold({ walk, turn });
      turnAtMs = ms + holdMs;
    }
    if (stall && ms % stall.everyMs === 1000) client.link.stall(stall.ms);
    if (effect && ms % EFFECT_EVERY_MS === 1000) startEffect(avatar, scenario);
    const { x, y } = avatar.position;
    sim.run(STRIDE_MS);
    walkedMetres += Math.hypot(avatar.position.x - x, avatar.position.y - y);
    effectSeen ||= avatar.buff.active || avatar.stun.active;
    if (client.stats.interrupted) frozenMs += STRIDE_MS;
    longestWaitMs = Math.max(longestWaitMs, player.stats.lateMs);
  }

  if (walkedMetres < (0.1 * SPEED * durationMs) / 1000) throw new Error('The avatar hardly moved.');
  if (effect && !effectSeen) throw new Error(`The ${effect} never took hold.`);
  return { corrections, frozenMs, longestWaitMs };
}
