/** A tab that Chromium has hidden, and holds to one timer a minute, loses its socket. */
import { serve } from 'tautline/server';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { flakyProxy } from '../harness/flaky-proxy.js';
import { describeWith } from '../harness/needs.js';
import { launchPlainChromium } from '../harness/plain-chromium.js';
import diary from './diary.js';
import { addressOf, bundleDiary, poll, seatOf } from './diary-player.js';

const THROTTLE_SOON = '--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/1';
/** Ordinary throttling would have let three through. */
const TIMERS_HAVE_STOPPED = 'performance.now() - window.beatAtMs > 3500';

describeWith(['chromium', 'namespaces'], 'a hidden page whose timers have all but stopped', () => {
  let server;
  let proxy;
  let browser;
  let page;
  let seat;

  beforeAll(async () => {
    server = await serve(diary, { port: 0, page: await bundleDiary() });
    proxy = await flakyProxy(server.url);
    browser = launchPlainChromium([THROTTLE_SOON]);
    // Chromium spares a page that has a DataChannel open.
    const options = { url: proxy.url, dataChannel: false };
    page = await browser.newTab(addressOf(server.url, 'join', options));
    await vi.waitUntil(() => page.evaluate('window.client?.hasAvatar'), 30_000);
    seat = await seatOf(page);
    await page.evaluate(`setInterval(() => { beatAtMs = performance.now() }, 100)`);
    await browser.newTab('about:blank');
    await vi.waitUntil(() => page.evaluate(TIMERS_HAVE_STOPPED), 30_000);
  });
  afterAll(async () => {
    await browser?.close();
    proxy?.close();
    await server?.close();
  });

  async function expectToBeHeard(n) {
    await page.evaluate(`client.send('call', { n: ${n} })`);
    await poll(page, 'echoes').toContain(n);
    expect(await seatOf(page)).toEqual(seat);
    expect(await page.evaluate('[document.hidden, closes]')).toEqual([true, []]);
  }

  test('dials again when its socket drops, before it is missed', async () => {
    proxy.dropSockets();
    await expectToBeHeard(1);
    expect(await page.evaluate('diaryOf(client.playerId)')).toEqual(['join']);
  });

  test('keeps dialing while the server cannot be reached', async () => {
    proxy.isDown = true;
    proxy.dropSockets();
    await expect.poll(() => server.rooms[0].players[0].isAway, { timeout: 10_000 }).toBe(true);
    // More than the one timer of a minute could account for.
    await expect.poll(() => proxy.refused, { timeout: 15_000 }).toBeGreaterThan(2);
    proxy.isDown = false;
    await expectToBeHeard(2);
    await poll(page, 'diaryOf(client.playerId)').toEqual(['join', 'away', 'back']);
  });
});
