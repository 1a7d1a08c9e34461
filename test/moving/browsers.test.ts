import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { relay } from 'tautline/server';
import { expect, onTestFinished, test } from 'vitest';
import { bundlePage } from '../harness/browser.js';
import { describeWith } from '../harness/needs.js';
import { closing } from '../live/party.js';
import { soon } from './bot.js';
import { threePages } from './pages.js';

describeWith(['chromium', 'namespaces'], 'three Chromium pages', () => {
  test('the host is closed, the next is killed, and the last plays on with its score', async () => {
    const page = await bundlePage(fileURLToPath(new URL('page.ts', import.meta.url)));
    const { url } = await closing(relay({ port: 0, page }));
    const { pages, killSecond, close } = await threePages(url);
    onTestFinished(close);
    const [first, second, last] = pages;
    const { id } = await last.evaluate('client.me');
    const read = (script) => soon(() => last.evaluate(script));
    async function score(points, total) {
      await last.evaluate(`for (let i = 0; i < ${points}; i++) client.press('point')`);
      await read('client.me.score').toBe(total);
    }

    await score(3, 3);
    await first.close();
    await read('moves').toMatchObject([{ wentBack: false, lostMs: 0 }]);
    expect(await second.evaluate('client.isHost')).toBe(true);
    await read('client.stats.link').toBe('datachannel');
    // The closed page's seat is held for 10 s first.
    const players = () => last.evaluate("client.all('player').length");
    await expect.poll(players, { timeout: 25_000 }).toBe(2);
    await score(4, 7);

    await sleep(1000);
    killSecond();
    await read('moves').toMatchObject([{}, { wentBack: true }]);
    expect(await last.evaluate('[client.isHost, client.me]')).toMatchObject([
      true,
      { id, score: 7 },
    ]);
    await score(1, 8);
    await read('chimes()').toBeGreaterThan((await last.evaluate('chimes()')) + 3);
    expect(last.problems).toEqual([]);
  });
});
