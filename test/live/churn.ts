/** Joins and leaves, some before the DataChannel opens, some as it does, and some after. */
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import corridor from '../examples/corridor.js';

const server = await serve(corridor, { port: 0 });
let joins = 0;
let reachedChannel = false;

await Promise.all(
  Array.from({ length: 10 }, async (_, lane) => {
    for (let round = 0; round < 30; round++) {
      const client = await join(corridor, { url: server.url });
      joins++;
      client.hold({ run: 1 });
      await sleep((lane * round) % 150);
      reachedChannel ||= client.stats.link === 'datachannel';
      await client.leave();
    }
  }),
);
await server.close();
console.log(JSON.stringify({ joins, reachedChannel, rooms: server.rooms.length }));
