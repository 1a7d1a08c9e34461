/** Two Chromiums, each behind a NAT of its own. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { relay, serve } from 'tautline/server';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { bundlePage, launchChromium, openPage } from '../harness/browser.js';
import { startCoturn, TURN_SECRET } from '../harness/coturn.js';
import { INSIDE_ADDRESS, INTERNET_ADDRESS, startHomes } from '../harness/homes.js';
import { root } from '../harness/machine.js';
import { describeWith } from '../harness/needs.js';
import game from './recorded-game.js';

const STUN = { stun: [`stun:${INTERNET_ADDRESS}:3478`] };
const TURN = { turn: [`turn:${INTERNET_ADDRESS}:3478`], turnSecret: TURN_SECRET };
const WALLED_OFF = `iifname lan ip daddr != ${INTERNET_ADDRESS} drop`;
const FLOATING_ADDRESS = '10.80.0.2';
const NO_UDP = 'meta l4proto udp drop';

describeWith(['chromium', 'namespaces', 'coturn'], 'behind NAT', () => {
  let network;
  let coturn;
  let folder;
  const browsers = [];

  beforeAll(async () => {
    network = await startHomes(2);
    folder = await bundlePage(fileURLToPath(new URL('page.ts', import.meta.url)));
    coturn = startCoturn(INTERNET_ADDRESS);
    for (const { enter } of network.homes) browsers.push(await launchChromium(enter));
  });
  afterAll(async () => {
    for (const browser of browsers) await browser.close();
    coturn?.kill();
    await network?.stop();
  });
  afterEach(() => {
    for (const home of network.homes) home.configure();
  });

  async function open(browser, url) {
    const page = await openPage(browser, url);
    onTestFinished(() => page.close());
    return page;
  }
  const poll = (page, script) => expect.poll(() => page.evaluate(script), { timeout: 20_000 });

  /** A host in one home and a guest in the other. */
  async function party(options, rules) {
    for (const [i, outbound] of rules.entries()) network.homes[i].configure({ outbound });
    const server = await relay({
      port: 0,
      host: INTERNET_ADDRESS,
      page: folder,
      metricsPort: 0,
      ...options,
    });
    onTestFinished(() => server.close());
    const [host, guest] = [
      await open(browsers[0], server.url),
      await open(browsers[1], server.url),
    ];
    await host.evaluate('enter("host")');
    await guest.evaluate(`enter("${await host.evaluate('client.room')}")`);
    const forwarded = async () => {
      const text = await (await fetch(`http://127.0.0.1:${server.metricsPort}/metrics`)).text();
      return Number(/^tautline_forwarded_bytes_total (\d+)/m.exec(text)[1]);
    };

    /** Returns the bytes that the relay forwarded meanwhile. */
    async function expectPlayOn(link) {
      await poll(guest, 'client.stats.link').toBe(link);
      await sleep(1000);
      const before = await forwarded();
      await guest.evaluate('play()');
      await sleep(2000);
      await guest.evaluate('rest()');
      await sleep(500);
      const { id, position } = await guest.evaluate('client.me');
      expect(Math.hypot(position.x, position.y)).toBeGreaterThan(0.1);
      await poll(host, `client.get('walker', ${id}).position.x`).toBeCloseTo(position.x, 1.9);
      expect(
        await guest.evaluate('[client.stats.link, client.corrections, pongs.length === pings]'),
      ).toEqual([link, [], true]);
      return (await forwarded()) - before;
    }
    return { host, guest, expectPlayOn };
  }

  test('with STUN, a guest reaches the host directly', async () => {
    const { guest, expectPlayOn } = await party(STUN, []);
    expect(await expectPlayOn('datachannel')).toBeLessThan(300);
    expect(await guest.evaluate('path()')).toEqual([
      expect.stringMatching(/rflx/),
      expect.stringMatching(/rflx/),
    ]);
  });

  test('walled off from each other, they play through the relay on DataChannels', async () => {
    const { guest, expectPlayOn } = await party(STUN, [WALLED_OFF, WALLED_OFF]);
    expect(await expectPlayOn('relayed')).toBeGreaterThan(2000);
    await poll(guest, 'client.stats.fallback.code').toBe('no-direct-path');
  });

  test('a guest keeps its DataChannel to the relay when only the host has no UDP', async () => {
    await (await party({}, [NO_UDP])).expectPlayOn('relayed');
  });

  test('with no UDP at all, they play through the relay on WebSockets', async () => {
    await (await party({}, [NO_UDP, NO_UDP])).expectPlayOn('websocket');
  });

  test('a direct path that is cut in mid-game gives way to the relay', async () => {
    const { guest, expectPlayOn } = await party(STUN, []);
    await poll(guest, 'client.stats.link').toBe('datachannel');
    network.homes[1].configure({ outbound: WALLED_OFF });
    await expectPlayOn('relayed');
  });

  test('walled off but with TURN, they play through that, on credentials from the relay', async () => {
    const { guest, expectPlayOn } = await party(TURN, [WALLED_OFF, WALLED_OFF]);
    expect(await expectPlayOn('datachannel')).toBeLessThan(300);
    expect(await guest.evaluate('path()')).toContain('relay');
  });

  test.each([
    ['is not told which is public', {}, ''],
    [
      'is told that only this one is public',
      { publicAddress: FLOATING_ADDRESS },
      `ip daddr ${INTERNET_ADDRESS} drop`,
    ],
  ])('a server that is reached at its second address, and %s', async (_, options, outbound) => {
    execFileSync('ip', ['address', 'replace', `${FLOATING_ADDRESS}/24`, 'dev', 'internet']);
    network.homes[0].configure({ outbound });
    const server = await serve(game, { port: 0, host: '0.0.0.0', page: folder, ...options });
    onTestFinished(() => server.close());
    const page = await open(browsers[0], `http://${FLOATING_ADDRESS}:${server.port}/`);
    await page.evaluate('enter()');
    await poll(page, 'client.stats.link').toBe('datachannel');
  });

  test('a server behind port mapping needs one TCP port, one UDP port and its public address', async () => {
    const [{ enter, publicAddress, configure }] = network.homes;
    configure({
      mapped: `iifname wan tcp dport 80 dnat to ${INSIDE_ADDRESS}:4000; iifname wan udp dport 9000 dnat to ${INSIDE_ADDRESS}:4000;`,
    });
    const command = [
      process.execPath,
      'dist/netcode/command/command.js',
      'serve',
      'test/network/recorded-game.ts',
    ];
    const flags = [
      '--host',
      '0.0.0.0',
      '--page',
      folder,
      '--public-address',
      publicAddress,
      '--public-udp-port',
      '9000',
    ];
    const server = spawn(enter[0], [enter[1], ...command, ...flags], {
      cwd: root,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => server.kill());
    await once(server.stdout, 'data');

    const page = await open(browsers[1], `http://${publicAddress}/`);
    await page.evaluate('enter()');
    await poll(page, 'client.stats.link').toBe('datachannel');
    await page.evaluate('play()');
    await poll(page, 'pongs.length').toBeGreaterThan(5);
  });
});
