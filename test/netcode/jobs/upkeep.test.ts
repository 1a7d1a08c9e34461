/** A server on virtual time, with nothing to drive it but its worker. */
import { JobWorker } from 'tautline/jobs';
import { expect, test } from 'vitest';
import { Accounts } from '../../../netcode/room/seats/accounts.js';
import { ServerCore } from '../../../netcode/server/server-core.js';
import { opening, party } from '../../live/party.js';

/** The server samples its own load this often. */
const SAMPLES_PER_SECOND = 4;

function virtualServer(options = {}) {
  let now = 0;
  const worker = new JobWorker({ clock: () => now, onError: (error) => expect.unreachable(error) });
  const log = { info() {}, warn() {}, error: ({ err }) => expect.unreachable(err) };
  const parts = { games: [party], worker, log, accounts: new Accounts(), measureBusy: () => 0 };
  const core = new ServerCore(options, parts);
  return {
    /** Returns how many times the worker woke. */
    async run(durationMs) {
      const endMs = now + durationMs;
      let wakes = 0;
      for (await new Promise(setImmediate); worker.nextRunMs <= endMs; wakes++) {
        now = Math.max(now, worker.nextRunMs);
        worker.run();
        await new Promise(setImmediate);
      }
      now = endMs;
      return wakes;
    },
    open(first) {
      const socket = {
        kind: 'websocket',
        heard: [],
        send() {},
        sendText: (text) =>
          text[0] === '{' && socket.heard.push({ ...JSON.parse(text), atMs: now }),
        close() {
          socket.closedAtMs ??= now;
        },
        say: (signal) => socket.onText(JSON.stringify(signal), now),
      };
      core.gateway.accept(socket, { address: '127.0.0.1', uncount() {} }, now);
      if (first) socket.say(first);
      return socket;
    },
  };
}

test('silent sockets are each put out after 4.5 s, and the server sleeps until then', async () => {
  const server = virtualServer();
  await server.run(1005);
  const first = server.open();
  await server.run(1000);
  const second = server.open();
  expect(await server.run(10_000)).toBe(10 * SAMPLES_PER_SECOND + 2);
  expect([first.closedAtMs, second.closedAtMs]).toEqual([5520, 6520]);
  expect(first.heard).toMatchObject([{ type: 'bye', code: 'unreachable' }]);
});

test('a silent client is timed out, and then nothing is polled', async () => {
  const server = virtualServer({ graceMs: 2000 });
  await server.run(5);
  const socket = server.open(opening('hello', { options: { name: 'ann', team: 'red' } }));
  await server.run(60_000);
  expect(socket.heard).toMatchObject([{ type: 'welcome' }, { code: 'timed-out', atMs: 2020 }]);
  expect(await server.run(10_000)).toBe(10 * SAMPLES_PER_SECOND);
});

test('a hosted room costs under one wake a second while its host answers, and misses it on time', async () => {
  const server = virtualServer();
  await server.run(5);
  const host = server.open(opening('host', { isPublic: true, maxPlayers: 4 }));
  let wakes = 0;
  for (let ping = 0; ping < 50; ping++) {
    wakes += await server.run(400);
    host.say({ type: 'ping' });
  }
  expect(wakes - 20 * SAMPLES_PER_SECOND).toBeLessThan(20);

  const guest = server.open(opening('hello', { room: host.heard[0].room }));
  await server.run(31_000);
  // The last ping was at 20,005 ms. A host is missed after 1.8 s, a welcome after 4, and the grace is 30.
  expect(guest.heard[0]).toEqual({ type: 'missing', part: 'host', atMs: 21_820 });
  expect([guest.closedAtMs, host.closedAtMs]).toEqual([24_020, 50_020]);
  expect(await server.run(10_000)).toBe(10 * SAMPLES_PER_SECOND);
});
