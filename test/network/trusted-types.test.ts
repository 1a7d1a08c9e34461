import { writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { join } from 'tautline/client';
import { relay } from 'tautline/server';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundlePage, launchChromium, openPage } from '../harness/browser.js';
import { describeWith } from '../harness/needs.js';
import { closing, soon } from '../live/party.js';
import game from './recorded-game.js';

describeWith(['chromium', 'namespaces'], 'a page that requires Trusted Types', () => {
  let browser;
  let folder;

  beforeAll(async () => {
    browser = await launchChromium();
    folder = await bundlePage(fileURLToPath(new URL('page.ts', import.meta.url)));
  });
  afterAll(() => browser?.close());

  test.each([
    ['of any name', '', 2],
    ['named tautline', 'trusted-types tautline', 2],
    ['of other names only', 'trusted-types mine', 0],
  ])('hosts two rooms, with policies %s', async (_, names, workers) => {
    const policy = `require-trusted-types-for 'script'; ${names}`;
    const html = `<meta http-equiv="content-security-policy" content="${policy}">
      <script type="module" src="page.js"></script>`;
    writeFileSync(joinPath(folder, 'index.html'), html);
    const { url } = await closing(relay({ port: 0, page: folder }));
    const page = await closing(openPage(browser, url));
    for (const count of [1, 2]) {
      await page.evaluate('enter("host")');
      const guest = await closing(join(game, { url, room: await page.evaluate('client.room') }));
      const pong = new Promise((resolve) => guest.onMessage('pong', resolve));
      guest.send('ping', { count });
      expect(await pong).toEqual({ count });
    }
    await soon(() => page.workers().length).toBe(workers);
  });
});
