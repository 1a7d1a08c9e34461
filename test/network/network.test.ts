/** Chromium and a real server, in two network namespaces a 60 ms round trip apart. */
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { serve } from 'tautline/server';
import { listen } from 'tautline/transport';
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { bundlePage, launchChromium, openPage } from '../harness/browser.js';
import { NEAR_ADDRESS, startFarHost } from '../harness/far-host.js';
import { describeWith } from '../harness/needs.js';
import game, { moves } from './recorded-game.js';

describeWith(['chromium', 'namespaces'], 'between two namespaces', () => {
  let host;
  let browser;
  let folder;
  let server;
  let pages;

  beforeAll(async () => {
    host = await startFarHost({ rttMs: 60 });
    browser = await launchChromium(host.enter);
    folder = await bundlePage(fileURLToPath(new URL('page.ts', import.meta.url)));
  });
  afterAll(async () => {
    await browser?.close();
    await host?.stop();
  });
  beforeEach(async () => {
    for (const id of Object.keys(moves)) delete moves[id];
    server = await serve(game, { port: 0, host: NEAR_ADDRESS, page: folder });
    pages = [await openPage(browser, server.url), await openPage(browser, server.url)];
  });
  afterEach(async () => {
    host.heal();
    await server.close();
    for (const page of pages) await page.close();
  });

  const onBoth = (script) => Promise.all(pages.map((page) => page.evaluate(script)));
  const untilLink = (link, timeout = 20_000) =>
    expect.poll(() => onBoth('client.stats.link'), { timeout }).toEqual([link, link]);

  async function startPlaying(link = 'datachannel') {
    await onBoth('enter()');
    await untilLink(link);
    await sleep(1000);
    await onBoth('play()');
    await sleep(1000);
  }

  /** Everyone stops; then each side sees every avatar in the same place, and has every message. */
  async function expectAgreement() {
    await onBoth('rest()');
    await sleep(2000);
    const truth = server.rooms[0].all('walker');
    expect(truth.length).toBe(2);
    for (const page of pages) {
      const seen = await page.evaluate('client.all("walker")');
      expect(seen.map(({ id }) => id)).toEqual(truth.map(({ id }) => id));
      for (const [i, { position }] of truth.entries()) {
        expect(Math.abs(seen[i].position.x - position.x)).toBeLessThanOrEqual(0.005);
        expect(Math.abs(seen[i].position.y - position.y)).toBeLessThanOrEqual(0.005);
      }
      const { pings, pongs } = await page.evaluate('({ pings, pongs })');
      expect(pings).toBeGreaterThan(10);
      expect(pongs).toEqual(Array.from({ length: pings }, (_, i) => i));
    }
  }

  /** The room ran exactly the inputs that each client made, in order, and guessed none. */
  async function expectEveryInputOnce(atLeast) {
    const real = (list) => list.filter(([, , , guessed]) => !guessed);
    for (const page of pages) {
      const [id, made] = await page.evaluate('[client.me.id, moves[client.me.id]]');
      await expect.poll(() => moves[id].at(-1)[0]).toBeGreaterThanOrEqual(made.at(-1)[0]);
      expect(real(made).length).toBeGreaterThan(atLeast);
      expect(real(moves[id]).slice(0, real(made).length)).toEqual(real(made));
    }
    expect(server.rooms[0].players.map(({ stats }) => stats.guessedTicks)).toEqual([0, 0]);
    expect(await onBoth('client.corrections')).toEqual([[], []]);
  }

  test.each([10, 20])(
    'at %i percent loss every input arrives once, and all agree',
    async (percent) => {
      await startPlaying();
      const sent = async () => (await onBoth('client.stats.packetsSent')).reduce((a, b) => a + b);
      const sentBefore = await sent();
      host.lose(percent);
      await sleep(15_000);
      expect(host.droppedUp() / ((await sent()) - sentBefore)).toBeGreaterThan(
        (0.7 * percent) / 100,
      );
      expect(await onBoth('client.stats.link')).toEqual(['datachannel', 'datachannel']);
      await expectAgreement();
      await expectEveryInputOnce(15 * 60);
    },
  );

  test('an 800 ms blackout causes no correction', async () => {
    await startPlaying();
    host.blackOut();
    await sleep(800);
    host.heal();
    await sleep(2000);
    await expectAgreement();
    await expectEveryInputOnce(4 * 60);
  });

  test('after a 2 s blackout, fresh state comes first and no stale burst follows', async () => {
    const connections = [];
    const listener = await listen({
      port: 0,
      host: NEAR_ADDRESS,
      origins: [server.url],
      definition: 'stamps',
      onConnection: (connection) => connections.push(connection),
    });
    const timer = setInterval(() => {
      const payload = new Uint8Array(1000);
      new DataView(payload.buffer).setFloat64(0, Date.now());
      connections[0]?.send(performance.now(), payload);
    }, 16);
    onTestFinished(() => {
      clearInterval(timer);
      return listener.close();
    });
    const [page] = pages;
    await page.evaluate((url) => window.watch(url), listener.url);
    await expect.poll(() => connections[0].stats.link, { timeout: 10_000 }).toBe('datachannel');
    await sleep(2000);

    host.blackOut();
    await sleep(2000);
    const endedAt = Date.now();
    host.heal();
    await sleep(3000);

    const since = (await page.evaluate('arrivals')).filter(({ at }) => at >= endedAt);
    expect(since.length).toBeGreaterThan(60);
    // Whatever was sent into the blackout would be older than this.
    expect(since.filter(({ at, age }) => at - age < endedAt - 100)).toEqual([]);
    expect(await page.evaluate('connection.stats.link')).toBe('datachannel');
  });

  test('with UDP dropped before the join, play goes on over the WebSocket, and says why', async () => {
    host.blockUdp();
    await startPlaying('websocket');
    await expect
      .poll(() => onBoth('client.stats.fallback.code'), { timeout: 10_000 })
      .toEqual(['udp-blocked', 'udp-blocked']);
    await expectAgreement();
    await expectEveryInputOnce(3 * 60);
  });

  test('with UDP dropped in mid-game, play moves to the WebSocket and later back', async () => {
    await startPlaying();
    host.blockUdp();
    await untilLink('websocket');
    expect(await onBoth('client.stats.fallback.code')).toEqual(['channel-lost', 'channel-lost']);
    await sleep(6000);
    host.heal();
    await untilLink('datachannel', 30_000);
    await expectAgreement();
    await expectEveryInputOnce(8 * 60);
  });

  test('after a 12 s outage and a new address, each player has the same avatar', async () => {
    await startPlaying();
    const ids = await onBoth('client.me.id');
    host.blackOut();
    host.renumber(3);
    await sleep(12_000);
    host.heal();
    await expect
      .poll(() => onBoth('client.stats.interrupted'), { timeout: 15_000 })
      .toEqual([false, false]);
    await untilLink('datachannel');
    await expectAgreement();
    expect(await onBoth('client.me.id')).toEqual(ids);
  });
});
