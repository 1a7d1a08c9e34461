/** The arena's page: joins, binds the controls, and draws each frame. */
import { join } from 'tautline/client';
import { bindControls } from './controls.js';
import arena from './game.js';
import { paint } from './paint.js';

const STATS_INTERVAL_MS = 250;

const canvas = document.querySelector('canvas') as HTMLCanvasElement;

function show(id: string, text: string): void {
  (document.getElementById(id) as HTMLElement).textContent = text;
}

try {
  const room = new URLSearchParams(location.search).get('room');
  const client = await join(arena, { url: location.origin, room });
  // For the browser's console, and for tests.
  Object.assign(window, { client });

  show('notice', '');
  show('room', client.room);
  (document.getElementById('room') as HTMLAnchorElement).search = `room=${client.room}`;
  client.on('interrupt', () => show('notice', 'The connection is interrupted…'));
  client.on('resume', () => show('notice', ''));
  client.on('close', ({ message }) => show('notice', `${message} Reload to play again.`));
  bindControls(client, canvas);

  setInterval(() => {
    const { link, fallback, rttMs, loss, corrections } = client.stats;
    show('link', link === 'datachannel' ? 'DataChannel' : 'WebSocket');
    show('fallback', fallback?.message ?? '');
    show('players', String(client.all('player').length));
    show('rtt', `${Math.round(rttMs)} ms`);
    show('loss', `${Math.round(100 * loss)}%`);
    show('corrections', String(corrections));
  }, STATS_INTERVAL_MS);

  requestAnimationFrame(function frame(timeMs) {
    paint(canvas, client.draw(timeMs));
    requestAnimationFrame(frame);
  });
} catch (error) {
  show('notice', (error as Error).message);
}
