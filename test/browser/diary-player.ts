/** What a test does with a page of the diary game. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { bundlePage } from '../harness/browser.js';

/** With `elsewhere.html`, a page that has no game. */
export async function bundleDiary() {
  const folder = await bundlePage(fileURLToPath(new URL('diary-page.ts', import.meta.url)));
  writeFileSync(join(folder, 'elsewhere.html'), '<link rel="icon" href="data:,">');
  return folder;
}

/** `way` is `join` or `host`. */
export const addressOf = (url, way, options) =>
  `${url}/?${new URLSearchParams({ [way]: JSON.stringify(options) })}`;

export const poll = (page, script) => expect.poll(() => page.evaluate(script), { timeout: 10_000 });

export const seatOf = (page) =>
  page.evaluate(`({
    room: client.room, playerId: client.playerId, avatar: client.me.id, score: client.me.score,
  })`);

export async function seated(page) {
  await poll(page, 'window.outcome').toBe('seated');
  await poll(page, 'client.hasAvatar').toBe(true);
  return page;
}

export async function score(page, points) {
  const total = (await page.evaluate('client.me.score')) + points;
  await page.evaluate(`for (let i = 0; i < ${points}; i++) client.press('point')`);
  await poll(page, 'client.me.score').toBe(total);
}

/** The player runs, scores and calls, and the room agrees with all of it. */
export async function expectToPlayOn(page) {
  const [x, corrections, echoes] = await page.evaluate(
    '[client.me.x, client.stats.corrections, echoes]',
  );
  await page.evaluate(`client.hold({ run: 1 }); client.send('call', { n: ${echoes.length} })`);
  await poll(page, 'client.ghost.x').toBeGreaterThan(x + 0.5);
  await page.evaluate('client.hold({ run: 0 })');
  await score(page, 1);
  await poll(page, 'echoes').toEqual([...echoes, echoes.length]);
  expect(await page.evaluate('[client.stats.corrections, closes]')).toEqual([corrections, []]);
}
