/** The STUN and TURN servers that a server names, in the hands of those who must take them. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { PeerConnection } from 'node-datachannel';
import { join } from 'tautline/client';
import { relay, serve } from 'tautline/server';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../harness/browser.js';
import { startCoturn, TURN_SECRET } from '../harness/coturn.js';
import { launchFirefox } from '../harness/firefox.js';
import { describeWith } from '../harness/needs.js';
import { closing, opening, party, raw, soon } from '../live/party.js';

const GOOD = [
  ...[
    'stun:localhost',
    'stun:127.0.0.1:53',
    'stun:[::1]:3478',
    'stuns:localhost',
    'stuns:[::1]:443',
  ],
  ...['turn:localhost:80?transport=tcp', 'turn:[::1]?transport=udp', 'turns:localhost:443'],
];
const BAD = [
  ...['stun:localhost?transport=udp', 'stun:localhost#a', 'stun:localhost/a', 'stun:a@localhost'],
  ...['stun:localhost:', 'stun:localhost:0', 'stun:localhost:65536', 'stun:localhost:x'],
  ...['stun:::1', 'stun:[zz]', 'stun:127.0.0.999', 'stun:localhost:5060', 'stun:', 'localhost'],
  ...['turn:localhost?transport=tls', 'turn:localhost?transport=TCP', 'turn:localhost?a=b'],
];

const naming = (urls) => ({
  port: 0,
  stun: urls.filter((url) => !url.startsWith('turn')),
  turn: urls.filter((url) => url.startsWith('turn')),
  turnSecret: TURN_SECRET,
});
const toldBy = async ({ url }) => (await (await raw(url, opening('hello'))).next()).iceServers;

test.each(BAD)('%s stops the start, and is named', (url) =>
  expect(relay(naming([url]))).rejects.toThrow(`"${url}" in `),
);

test('more servers than a welcome can hold stop the start', () =>
  expect(relay(naming(Array(33).fill('stun:localhost')))).rejects.toThrow('at most 32'));

describeWith(['chromium', 'firefox', 'namespaces'], 'browsers', () => {
  test('take every address that a server takes, and one of them throws at each other', async () => {
    const told = await toldBy(await closing(serve(party, naming(GOOD))));
    expect(told.length).toBe(GOOD.length);
    const servers = [...told, ...BAD.map((urls) => ({ urls, username: 'a', credential: 'b' }))];
    const refused = `${JSON.stringify(servers)}.flatMap((server) => {
      try { new RTCPeerConnection({ iceServers: [server] }).close(); return []; }
      catch { return server.urls; }
    })`;
    const pages = [
      await (await closing(launchChromium())).newPage(),
      await (await closing(launchFirefox())).open('about:blank'),
    ];
    const lists = await Promise.all(pages.map((page) => page.evaluate(refused)));
    expect(new Set(lists.flat())).toEqual(new Set(BAD));
  });
});

describeWith(['namespaces'], 'a client in Node', () => {
  test('gets its DataChannel with all of them', async () => {
    const { url } = await closing(serve(party, naming(GOOD)));
    const ann = await closing(join(party, { url }));
    await soon(() => ann.stats.link).toBe('datachannel');
  });

  test.each(['stun', 'stuns', 'turn'])('asks a %s server at an IPv6 address', async (scheme) => {
    const server = await closing(createSocket('udp6'));
    await once(server.bind(0, '::1'), 'listening');
    const { url } = await closing(
      serve(party, naming([`${scheme}:[::1]:${server.address().port}`])),
    );
    const asked = once(server, 'message', { signal: AbortSignal.timeout(10_000) });
    await closing(join(party, { url }));
    const [request] = await asked;
    // STUN's Binding request, and TURN's Allocate.
    expect(request.readUint16BE(0)).toBe(scheme === 'turn' ? 3 : 1);
  });
});

describeWith(['coturn', 'namespaces'], 'coturn, with a quota of one for each user', () => {
  async function getsRelay({ username, credential: password }) {
    const turn = { hostname: '127.0.0.1', port: 3478, username, password, relayType: 'TurnUdp' };
    const peer = new PeerConnection('player', { iceServers: [turn] });
    onTestFinished(() => peer.close());
    peer.onStateChange(() => {});
    peer.createDataChannel('any').onClosed(() => {});
    await expect.poll(() => peer.gatheringState(), { timeout: 30_000 }).toBe('complete');
    return peer.localDescription().sdp.includes('typ relay');
  }

  test('relays for each player once', async () => {
    const coturn = startCoturn('127.0.0.1', '--user-quota=1');
    onTestFinished(() => coturn.kill() && once(coturn, 'exit'));
    const server = await closing(serve(party, naming(['turn:127.0.0.1'])));
    const [[ann], [bob]] = [await toldBy(server), await toldBy(server)];
    expect([await getsRelay(ann), await getsRelay(bob), await getsRelay(ann)]).toEqual([
      true,
      true,
      false,
    ]);
  });
});
