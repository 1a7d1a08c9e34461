/** The demo, started as `npm start` starts it, played by two Chromium pages. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium, openPage } from '../harness/browser.js';
import { root } from '../harness/machine.js';
import { describeWith } from '../harness/needs.js';

describeWith(['chromium'], 'the arena', () => {
  let server;
  let url;
  let browser;
  let ann;
  let bob;
  const poll = (page, script) => expect.poll(() => page.evaluate(script), { timeout: 15_000 });
  const text = (id) => `document.getElementById('${id}').textContent`;

  beforeAll(async () => {
    const args = ['--import', 'tsx', 'demo/serve.ts', '--port', '0'];
    server = spawn(process.execPath, args, { cwd: root, stdio: ['ignore', 'pipe', 'inherit'] });
    url = /http:\S+\d/.exec(await once(server.stdout, 'data'))[0];
    browser = await launchChromium();
    const viewport = { width: 640, height: 480 };
    ann = await openPage(browser, url, { viewport });
    await ann.click('text=Play on the server');
    await ann.waitForFunction('window.client');
    bob = await openPage(browser, url, { viewport });
    await bob.click('text=Play on the server');
  });
  afterAll(async () => {
    await browser?.close();
    server?.kill();
  });

  test('two pages meet in one room, on the DataChannel', async () => {
    for (const page of [ann, bob]) {
      await poll(page, text('players')).toBe('2');
      await poll(page, text('link')).toBe('DataChannel');
    }
    expect(await bob.evaluate('client.room')).toBe(await ann.evaluate('client.room'));
  });

  test('each steers a player, and sees the other move smoothly', async () => {
    for (const [mover, watcher, key, sign] of [
      [ann, bob, 'KeyD', 1],
      [bob, ann, 'ArrowLeft', -1],
    ]) {
      const { id, position: start } = await mover.evaluate('client.me');
      await mover.keyboard.down(key);
      await sleep(300);
      const frames = await watcher.evaluate(async (id) => {
        const seen = [];
        while (seen.length < 2 || seen.at(-1).time - seen[0].time < 700) {
          const time = await new Promise(requestAnimationFrame);
          seen.push({ time, x: window.client.draw(time).get('player', id).position.x });
        }
        return seen;
      }, id);
      await mover.keyboard.up(key);

      // Drawing snapshots as they come would give speeds of 0 and 14 in turn.
      const speeds = frames
        .slice(1)
        .map(({ time, x }, i) => (sign * 1000 * (x - frames[i].x)) / (time - frames[i].time));
      const even = speeds.filter((speed) => Math.abs(speed - 7) < 1.5);
      expect(even.length / speeds.length, String(speeds)).toBeGreaterThan(0.8);

      await sleep(500);
      const { position } = await mover.evaluate('client.me');
      expect(sign * (position.x - start.x)).toBeGreaterThan(6);
      await poll(watcher, `client.get('player', ${id}).position.x`).toBeCloseTo(position.x, 1.9);
      expect(await mover.evaluate('client.corrections')).toEqual([]);
    }
  });

  test('the channel is unordered and unreliable, and no other server is named', async () => {
    const page = await browser.newPage();
    await page.addInitScript(() => {
      const { createDataChannel } = RTCPeerConnection.prototype;
      RTCPeerConnection.prototype.createDataChannel = function (...args) {
        window.iceServers = this.getConfiguration().iceServers;
        window.channel = createDataChannel.apply(this, args);
        return window.channel;
      };
    });
    await page.goto(url);
    await page.click('text=Play on the server');
    await poll(page, text('link')).toBe('DataChannel');
    const settings = '[channel.ordered, channel.maxPacketLifeTime, channel.negotiated, iceServers]';
    expect(await page.evaluate(settings)).toEqual([false, 50, true, []]);

    // A page that is left gives up its seat at once, not after the grace.
    await poll(ann, text('players')).toBe('3');
    await page.goto('about:blank');
    await poll(ann, text('players')).toBe('2');
  });

  test('a page hosts; guests come by code and by link, and are told when it goes', async () => {
    const host = await openPage(browser, url);
    await host.fill('[name=name]', '<b>Hal</b>');
    await host.click('text=Host a game');
    await poll(host, text('players')).toBe('1');
    const byCode = await openPage(browser, url);
    await byCode.fill('[name=code]', ` ${(await host.evaluate(text('room'))).toLowerCase()}`);
    await byCode.press('[name=code]', 'Enter');
    const byLink = await openPage(
      browser,
      await host.evaluate('document.getElementById("room").href'),
    );
    for (const guest of [byCode, byLink]) {
      await poll(guest, text('players')).toBe('3');
      await poll(guest, text('link')).toBe('DataChannel');
      expect(await guest.evaluate('client.all("player")[0].name')).toBe('<b>Hal</b>');
    }
    await host.close();
    for (const guest of [byCode, byLink]) {
      await poll(guest, text('problem')).toMatch(/The host has left/);
      expect(guest.problems).toEqual([]);
      await guest.close();
    }
  });

  test('a wrong room code is explained on the page', async () => {
    const page = await openPage(browser, `${url}/?room=<b>nope</b>`);
    await poll(page, text('problem')).toMatch(/No room has that code/);
  });

  test('a stopped server tells its players and exits, and nothing was thrown', async () => {
    server.kill('SIGINT');
    expect(await once(server, 'exit')).toEqual([0, null]);
    await poll(ann, text('problem')).toMatch(/server has shut down/);
    expect([...ann.problems, ...bob.problems]).toEqual([]);
  });
});
