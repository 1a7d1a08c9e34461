/** Firefox, and a server on localhost. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import express from 'express';
import { host } from 'tautline/host';
import { serve } from 'tautline/server';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundlePage } from '../harness/browser.js';
import { launchFirefox } from '../harness/firefox.js';
import { describeWith } from '../harness/needs.js';
import { closing } from '../live/party.js';
import game from './recorded-game.js';

const poll = (page, script) => expect.poll(() => page.evaluate(script), { timeout: 20_000 });

/**
 * Stands before a server, at an address of its own, as Firefox queues its WebSockets by address.
 * While it is down it refuses connections, or else answers them as a proxy does.
 */
async function front(address, { port }, whileDown) {
  const sockets = new Set();
  const refusedSockets = [];
  const badGateway = createServer(({ url, headers }, response) => {
    if (headers.upgrade) refusedSockets.push(url);
    response.writeHead(502).end();
  });
  let isDown = false;
  const listener = createTcpServer((near) => {
    sockets.add(near.on('error', () => {}));
    if (isDown) return badGateway.emit('connection', near);
    const far = connect(port, '127.0.0.1').on('error', () => near.destroy());
    near.on('close', () => far.destroy());
    near.pipe(far).pipe(near);
  });
  await once(listener.listen(0, address), 'listening');
  const own = listener.address().port;
  const setDown = (value) => {
    isDown = value;
    for (const socket of sockets) socket.destroy();
    if (whileDown === 'answers') return;
    if (isDown) listener.close();
    else listener.listen(own, address);
  };
  const close = () => {
    setDown(true);
    listener.close();
  };
  return closing({ url: `http://${address}:${own}`, setDown, refusedSockets, close });
}

describeWith(['firefox', 'namespaces'], 'Firefox', () => {
  let browser;
  let folder;

  beforeAll(async () => {
    browser = await launchFirefox();
    folder = await bundlePage(fileURLToPath(new URL('page.ts', import.meta.url)));
  });
  afterAll(() => browser?.close());

  async function enter(pageUrl, options = {}, room = undefined) {
    const page = await closing(browser.open(pageUrl));
    await page.evaluate(`enter(${JSON.stringify(room)}, ${JSON.stringify(options)})`);
    return page;
  }

  test('gets a DataChannel to a server on localhost', async () => {
    const { port } = await closing(serve(game, { port: 0, page: folder }));
    const page = await enter(`http://localhost:${port}`);
    await poll(page, 'client.stats.link').toBe('datachannel');
    await page.evaluate('play()');
    await poll(page, 'pongs.length').toBeGreaterThan(2);
  });

  test('gets one to a relay there, when it has none to the host', async () => {
    const { url } = await closing(serve(game, { port: 0, page: folder }));
    const { room } = await closing(host(game, { url }));
    const page = await closing(browser.open(url));
    await page.evaluate(`(RTCPeerConnection.prototype.addIceCandidate = async () => {},
      Object.defineProperty(RTCPeerConnection.prototype, 'onicecandidate', { set() {} }), 0)`);
    await page.evaluate(`enter('${room}')`);
    await poll(page, 'client.stats.link').toBe('relayed');
  });

  test('keeps its seat through 25 s of refusals, and comes back where its page may not probe', async () => {
    const plain = await closing(serve(game, { port: 0, page: folder }));
    const patient = await closing(serve(game, { port: 0, graceMs: 40_000 }));
    const app = express().use((_, response, next) => {
      response.set('cross-origin-resource-policy', 'same-origin');
      next();
    });
    const server = await closing(app.listen(0, '127.0.0.1'));
    const mounted = await closing(serve(game, { server, path: '/play' }));
    const policy = '<meta http-equiv="content-security-policy" content="connect-src ws:">';
    writeFileSync(
      join(folder, 'strict.html'),
      `${policy}<script type=module src=page.js></script>`,
    );

    const fronts = [
      await front('127.0.0.2', plain, 'refuses'),
      await front('127.0.0.3', plain, 'answers'),
      await front('127.0.0.4', mounted, 'answers'),
      await front('127.0.0.5', patient, 'refuses'),
    ];
    const dataChannel = false;
    const pages = [
      await enter(fronts[0].url, { dataChannel }),
      await enter(fronts[1].url, { dataChannel }),
      await enter(plain.url, { dataChannel, url: `${fronts[2].url}/play` }),
      await enter(`${plain.url}/strict.html`, { dataChannel, url: fronts[3].url }),
    ];
    const ids = () => Promise.all(pages.map((page) => page.evaluate('client.me.id')));
    const before = await ids();

    await sleep(500);
    for (const each of fronts) each.setDown(true);
    await sleep(25_000);
    for (const each of fronts) each.setDown(false);
    for (const page of pages) await page.evaluate('client.send("ping", { count: 7 })');
    for (const page of pages) await poll(page, 'pongs').toEqual([7]);
    expect(await ids()).toEqual(before);
    expect(fronts.slice(1, 3).map((each) => each.refusedSockets)).toEqual([['/'], ['/play']]);
  });
});
