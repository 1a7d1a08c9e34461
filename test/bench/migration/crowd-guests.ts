/** Guests who all join at once, and then follow the next host. It prints a line after each. */
import { join } from 'tautline/client';
import game from '../../moving/crowd-game.js';

const [url, room, count] = process.argv.slice(2);
process.stdin.on('end', () => process.exit()).resume();

const startedMs = Date.now();
const outcomes = await Promise.allSettled(
  Array.from({ length: Number(count) }, () => join(game, { url, room, canHost: false })),
);
const guests = outcomes.flatMap(({ value }) => value ?? []);
for (const guest of guests) guest.hold({ run: 1 });
console.log(JSON.stringify({ joined: guests.length, joinMs: Date.now() - startedMs }));

const isBack = (guest) =>
  new Promise((resolve) => {
    guest.on('migrate', () => resolve(true));
    guest.on('close', () => resolve(false));
  });
const back = (await Promise.all(guests.map(isBack))).filter(Boolean).length;
console.log(JSON.stringify({ back, atMs: Date.now() }));
