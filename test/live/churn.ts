/** Joins and leaves, some before the DataChannel opens, some as it does, and most after. */
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapCodeStatistics } from 'node:v8';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import corridor from '../examples/corridor.js';

const LANES = 20;
const server = await serve(corridor, { port: 0, maxRoomsPerAddress: 10_000, maxBusyPercent: 100 });
let joins = 0;
let onChannel = 0;

async function memoryAfter(count) {
  const visit = async (lane) => {
    const client = await join(corridor, { url: server.url });
    joins++;
    client.hold({ run: 1 });
    await sleep(lane);
    for (let i = 0; lane > 4 && i < 100 && client.stats.link !== 'datachannel'; i++)
      await sleep(20);
    if (client.stats.link === 'datachannel') onChannel++;
    await client.leave();
  };
  await Promise.all(
    Array.from({ length: LANES }, async (_, lane) => {
      for (let round = 0; round < count / LANES; round++) await visit(lane);
    }),
  );
  await sleep(1500);
  globalThis.gc();
  // Compiled code goes on growing for a while, and is no leak.
  const code = getHeapCodeStatistics();
  const { rss, heapUsed } = process.memoryUsage();
  return {
    rss,
    heapUsed: heapUsed - code.code_and_metadata_size - code.bytecode_and_metadata_size,
  };
}

const before = await memoryAfter(400);
const after = await memoryAfter(2000);
await server.close();
const grown = (name) => (after[name] - before[name]) / 2 ** 20;
const grownMb = { rss: grown('rss'), heapUsed: grown('heapUsed') };
console.log(JSON.stringify({ joins, onChannel, rooms: server.rooms.length, grownMb }));
