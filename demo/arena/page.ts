/** The arena's page: the first screen, and then the game. */
import type { ShapeOf } from 'tautline';
import { type Client, join } from 'tautline/client';
import { host } from 'tautline/host';
import { bindControls } from './controls.js';
import arena from './game.js';
import { paint } from './paint.js';

type ArenaClient = Client<ShapeOf<typeof arena>>;

const STATS_INTERVAL_MS = 250;
const LINK_NAMES = { datachannel: 'DataChannel', relayed: 'Relayed', websocket: 'WebSocket' };

const canvas = document.querySelector('canvas') as HTMLCanvasElement;
const menu = document.getElementById('menu') as HTMLFormElement;
const input = (name: string): HTMLInputElement => menu.elements.namedItem(name) as HTMLInputElement;

function show(id: string, text: string): void {
  (document.getElementById(id) as HTMLElement).textContent = text;
}

async function start(choice: string): Promise<void> {
  const common = { url: location.origin, options: { name: input('name').value.trim() } };
  const room = choice === 'code' ? input('code').value : undefined;
  menu.inert = true;
  show('problem', '');
  try {
    play(await (choice === 'host' ? host(arena, common) : join(arena, { ...common, room })));
  } catch (error) {
    show('problem', (error as Error).message);
  }
  menu.inert = false;
}

function play(client: ArenaClient): void {
  // For the browser's console, and for tests.
  Object.assign(window, { client });
  const playing = new AbortController();
  menu.hidden = true;
  show('room', client.room);
  (document.getElementById('room') as HTMLAnchorElement).search = `room=${client.room}`;
  bindControls(client, canvas, playing.signal);

  const statsTimer = setInterval(() => {
    const { link, fallback, rttMs, loss, corrections, interrupted } = client.stats;
    show('link', LINK_NAMES[link]);
    show('fallback', fallback?.message ?? '');
    show('players', String(client.all('player').length));
    show('rtt', `${Math.round(rttMs)} ms`);
    show('loss', `${Math.round(100 * loss)}%`);
    show('corrections', String(corrections));
    show('notice', interrupted ? 'The connection is interrupted…' : '');
  }, STATS_INTERVAL_MS);

  requestAnimationFrame(function frame(timeMs) {
    paint(canvas, client.draw(timeMs));
    if (!playing.signal.aborted) requestAnimationFrame(frame);
  });

  client.on('close', ({ message }) => {
    playing.abort();
    clearInterval(statsTimer);
    for (const id of ['room', 'players', 'link', 'rtt', 'loss', 'corrections']) show(id, '–');
    for (const id of ['notice', 'fallback']) show(id, '');
    show('problem', message);
    menu.hidden = false;
  });
}

menu.addEventListener('submit', (event) => {
  event.preventDefault();
  // Enter presses the first button, wherever it was typed.
  const isInCode = document.activeElement === input('code');
  start(isInCode ? 'code' : (event.submitter as HTMLButtonElement).value);
});

input('code').value = new URLSearchParams(location.search).get('room') ?? '';
if (input('code').value) start('code');
