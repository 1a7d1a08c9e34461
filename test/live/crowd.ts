/** 200 players. Says when all are on the DataChannel, and how they fared once its input ends. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'tautline/client';
import game from './crowd-game.js';

const clients = [];
while (clients.length < 200) {
  clients.push(
    ...(await Promise.all(
      Array.from({ length: 10 }, () => join(game, { url: process.argv[2], credentials: 'honest' })),
    )),
  );
}
const onChannel = () => clients.filter(({ stats }) => stats.link === 'datachannel').length;
for (let i = 0; i < 200 && onChannel() < clients.length; i++) await sleep(100);
let run = 1;
const turning = setInterval(() => {
  run = -run;
  for (const client of clients) client.hold({ run });
}, 500);
console.log('ready');

await once(process.stdin.resume(), 'end');
clearInterval(turning);
const corrections = clients.flatMap((client) => client.corrections);
console.log(JSON.stringify({ onChannel: onChannel(), corrections }));
await Promise.all(clients.map((client) => client.leave()));
