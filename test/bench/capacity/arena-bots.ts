/** Whole clients, which predict and decode as a page does. */
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'tautline/client';
import { repeat, settingsOfBots } from './crowd.js';
import arena from './game.js';

const { url, players, isMoving } = settingsOfBots();
const clients = [];
while (clients.length < players) {
  clients.push(...(await Promise.all(Array.from({ length: 10 }, () => join(arena, { url })))));
}
for (let waits = 0; clients.some(({ stats }) => stats.link !== 'datachannel'); waits++) {
  if (waits > 200) throw new Error('Not every bot got a DataChannel.');
  await sleep(100);
}
const turn = (client) => () => {
  const angle = 2 * Math.PI * Math.random();
  client.hold({ move: { x: Math.cos(angle), y: Math.sin(angle) } });
};
if (isMoving) repeat(clients.map(turn), 2, 1);
process.send('ready');
