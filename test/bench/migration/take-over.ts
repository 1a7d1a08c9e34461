/** How long a small room goes without a tick, while its process takes a large one over with a player in it. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { defineGame, entity, t } from 'tautline';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import { asCell } from '../cells.js';
import { startRedis } from './redis.js';

const gapsMs = [];
let tickedAtMs;

const game = defineGame({
  input: {},
  room: { things: t.int(0, 1e6) },
  entities: { thing: entity({ position: t.vec2(), health: t.int(0, 100) }) },
  avatar: 'thing',
}).rules({
  onCreate(room) {
    room.keepOpen(Number.POSITIVE_INFINITY);
    for (let i = 0; i < room.options.things; i++)
      room.spawn('thing', { position: { x: i % 300, y: i / 300 } });
  },
  onJoin: (room, owner) => room.spawn('thing', {}, { owner }),
  move() {},
  onTick(room) {
    if (room.options.things > 0) return;
    gapsMs.push(performance.now() - tickedAtMs);
    tickedAtMs = performance.now();
  },
});

async function withRoom(redis, things) {
  const server = await serve(game, { port: 0, redis, maxBusyPercent: 100 });
  const create = { options: { things } };
  return { server, client: await join(game, { url: server.url, create, dataChannel: false }) };
}

if (process.argv[2] === 'first-owner') {
  const { server, client } = await withRoom(process.argv[3], Number(process.argv[4]));
  client.on('migrate', () => process.send('moved'));
  process.on('message', () => server.close()).on('disconnect', () => process.exit());
  process.send('ready');
} else {
  await asCell(async ({ entities }) => {
    const { url } = await startRedis();
    const first = fork(fileURLToPath(import.meta.url), ['first-owner', url, entities]);
    await once(first, 'message');
    await (await withRoom(url, 0)).client.leave();
    // Until the first checkpoint is whole.
    await sleep(6000);
    gapsMs.length = 0;
    const startedMs = performance.now();
    first.send('stop');
    await once(first, 'message');
    const moveMs = performance.now() - startedMs;
    await sleep(5000);
    setImmediate(() => process.exit());
    return { longestGapMs: Math.max(...gapsMs), moveMs };
  });
}
