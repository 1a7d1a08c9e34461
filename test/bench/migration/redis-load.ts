/** What rooms of eight moving players cost Redis: their checkpoints, and their share of the beats. */
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import arena from '../capacity/game.js';
import { asCell } from '../cells.js';
import { startRedis } from './redis.js';

const ROOMS = 12;

await asCell(async ({ seconds }) => {
  const { port, url: redis } = await startRedis();
  const read = () => {
    const info = execFileSync('redis-cli', ['-p', port, 'info', 'everything'], {
      encoding: 'utf8',
    });
    return (pattern) => Number(new RegExp(`${pattern}(\\d+)`).exec(info)[1]);
  };
  const { url } = await serve(arena, { port: 0, redis, maxBusyPercent: 100 });
  const clients = [];
  while (clients.length < 8 * ROOMS) clients.push(await join(arena, { url, dataChannel: false }));
  setInterval(() => {
    for (const client of clients)
      client.hold({ move: { x: Math.random() - 0.5, y: Math.random() - 0.5 } });
  }, 500);
  await sleep(2000);
  const before = read();
  await sleep(1000 * seconds);
  const after = read();
  const perRoomSecond = (pattern) => (after(pattern) - before(pattern)) / ROOMS / seconds;
  setImmediate(() => process.exit());
  return {
    scriptMicrosPerRoom: perRoomSecond('cmdstat_evalsha:calls=\\d+,usec='),
    bytesInPerRoom: perRoomSecond('total_net_input_bytes:'),
  };
});
