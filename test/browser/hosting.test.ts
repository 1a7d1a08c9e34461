/** A Chromium host with Chromium and Firefox guests, in browsers left to their own ways. Bundled by Vite. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { relay } from 'tautline/server';
import { build } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { scratchFolder } from '../harness/browser.js';
import { chromiumPath, root } from '../harness/machine.js';
import { describeWith } from '../harness/needs.js';
import { CHROMIUM_FLAGS } from '../harness/plain-chromium.js';

async function bundleWithVite() {
  const folder = scratchFolder();
  for (const file of ['browser/self-reporting.ts', 'examples/corridor.ts']) {
    mkdirSync(join(folder, file, '..'));
    copyFileSync(join(root, 'test', file), join(folder, file));
  }
  writeFileSync(
    join(folder, 'index.html'),
    '<script type="module" src="browser/self-reporting.ts"></script>',
  );
  await build({ root: folder, configFile: false, logLevel: 'warn' });
  return join(folder, 'dist');
}

describeWith(['chromium', 'firefox', 'package', 'namespaces'], 'a room hosted in Chromium', () => {
  const children = [];
  const pages = new Map();
  let server;
  let reports;
  let addressOf;
  const newTabIn = {};

  function launch(command, args) {
    const env = { ...process.env, HOME: scratchFolder() };
    children.push(
      spawn(command, args, { env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] }),
    );
    return children.at(-1);
  }

  async function launchChromium(name, room) {
    const { stderr } = launch(chromiumPath(), [
      ...CHROMIUM_FLAGS,
      `--user-data-dir=${scratchFolder()}`,
      addressOf(name, room),
    ]);
    let output = '';
    stderr.on('data', (text) => {
      output += text;
    });
    await arrivalOf(name);
    const [, port] = /ws:\/\/127.0.0.1:(\d+)\/devtools/.exec(output);
    newTabIn[name] = () =>
      fetch(`http://127.0.0.1:${port}/json/new?about:blank`, { method: 'PUT' });
  }

  async function arrivalOf(name) {
    while (!pages.has(name)) await once(reports, 'named', { signal: AbortSignal.timeout(45_000) });
  }

  async function ask(name) {
    pages.get(name).send('');
    return JSON.parse((await once(pages.get(name), 'message'))[0]);
  }
  const poll = (name, figure) =>
    expect.poll(async () => (await ask(name))[figure], { timeout: 20_000 });

  beforeAll(async () => {
    server = await relay({ port: 0, page: await bundleWithVite() });
    reports = new WebSocketServer({ port: 0, host: '127.0.0.1' });
    await once(reports, 'listening');
    reports.on('connection', (socket) =>
      socket.once('message', (name) => {
        if (String(name).includes('failed')) reports.emit('error', new Error(name));
        pages.set(String(name), socket);
        reports.emit('named');
      }),
    );
    addressOf = (name, room = '') =>
      `${server.url}/?${new URLSearchParams({ name, room, reportTo: `ws://127.0.0.1:${reports.address().port}` })}`;

    await launchChromium('host');
    const { room } = await ask('host');
    await launchChromium('chromium', room);
    launch('firefox-esr', [
      '--headless',
      '--no-remote',
      '--profile',
      scratchFolder(),
      addressOf('firefox', room),
    ]).stderr.resume();
    await arrivalOf('firefox');
  });
  afterAll(async () => {
    for (const child of children.filter(({ signalCode }) => !signalCode)) {
      process.kill(-child.pid, 'SIGKILL');
      await once(child, 'exit');
    }
    reports?.close();
    await server?.close();
  });

  /** Over five seconds: each page's ticks a second, timer beats a second, and new corrections. */
  async function watch(names) {
    const before = await Promise.all(names.map(ask));
    await sleep(5000);
    return (await Promise.all(names.map(ask))).map((after, i) => {
      const rate = (figure) =>
        (1000 * (after[figure] - before[i][figure])) / (after.at - before[i].at);
      const speeds = after.places.map(
        (x, seat) => (1000 * (x - before[i].places[seat])) / (after.at - before[i].at),
      );
      return {
        speeds,
        timerRate: rate('timerBeats'),
        judgedRate: rate('judgedTick'),
        corrections: after.corrections - before[i].corrections,
      };
    });
  }

  function expectFullSpeed({ speeds, judgedRate, corrections }) {
    expect(speeds).toEqual(Array(3).fill(expect.closeTo(5, 0)));
    expect(Math.abs(judgedRate - 60)).toBeLessThan(6);
    expect(corrections).toBe(0);
  }

  test('Chromium and Firefox guests play on direct DataChannels', async () => {
    for (const guest of ['chromium', 'firefox']) await poll(guest, 'link').toBe('datachannel');
    await sleep(3000);
    for (const page of await watch(['host', 'chromium', 'firefox'])) expectFullSpeed(page);
  });

  test.each(['host', 'chromium'])(
    'the %s page is hidden and throttled, and everyone plays on at full speed',
    async (name) => {
      await newTabIn[name]();
      await poll(name, 'hidden').toBe(true);
      // Chromium lets a tab be for ten seconds before it throttles it in earnest.
      await sleep(11_000);
      const [hidden, firefox] = await watch([name, 'firefox']);
      expect(hidden.timerRate).toBeLessThan(2);
      expectFullSpeed(hidden);
      expectFullSpeed(firefox);
    },
  );
});
