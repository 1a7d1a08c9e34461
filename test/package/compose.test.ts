/** The settings of the manual's compose file, on real processes. No container is started. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundlePage, launchChromium, openPage } from '../harness/browser.js';
import { projectWith, started } from '../harness/command.js';
import { freePort, root } from '../harness/machine.js';
import { describeWith } from '../harness/needs.js';
import { soon } from '../moving/bot.js';
import { startRedis } from '../moving/processes.js';

const PAGE = `import { join } from 'tautline/client';
  import game from './corridor.js';
  globalThis.openRoom = () => join(game, { url: location.origin, create: {} }).then(({ room }) => room);`;

describeWith(['package', 'redis', 'chromium'], 'the compose file', () => {
  test('admits a page that was opened by name to every worker', async () => {
    const compose = readFileSync(join(root, 'docs/docker/compose.yaml'), 'utf8');
    const variables = [...compose.matchAll(/(TAUTLINE_\w+): "?([^"\n]+)/g)];
    const env = {
      ...Object.fromEntries(variables.map(([, name, value]) => [name, value])),
      TAUTLINE_REDIS: (await startRedis()).url,
      TAUTLINE_PUBLIC_ADDRESS: '127.0.0.1',
      TAUTLINE_PORT: String(await freePort()),
    };
    const cwd = projectWith({ 'page.ts': PAGE });
    const folder = await bundlePage(join(cwd, 'page.ts'));
    const { logs } = await started(cwd, `serve corridor.ts --page ${folder}`, env);
    const browser = await launchChromium();
    onTestFinished(() => browser.close());

    // Chromium itself takes any name under localhost for the loopback address.
    const page = await openPage(browser, `http://game.localhost:${env.TAUTLINE_PORT}`);
    await page.waitForFunction('globalThis.openRoom');
    const workersWithRooms = () => new Set(logs.flatMap(({ room, pid }) => (room ? pid : []))).size;
    for (let rooms = 0; rooms < 40 && workersWithRooms() < 2; rooms++) {
      await page.evaluate('openRoom()');
      await page.waitForTimeout(200);
    }
    await soon(workersWithRooms).toBe(2);
    expect(logs.filter(({ msg }) => msg === 'A client was refused.')).toEqual([]);
  });
});
