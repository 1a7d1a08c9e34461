/** What the relay promises on the open internet. */
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { join, listRooms } from 'tautline/client';
import { host } from 'tautline/host';
import { relay, serve } from 'tautline/server';
import { describe, expect, test } from 'vitest';
import { description } from '../transport/internet.js';
import { closing, codeOf, opening, party, raw, soon, welcome } from './party.js';
import { rawHost, status } from './raw-host.js';

const quiet = { info() {}, warn() {}, error() {} };
const answerTo = async (url, signal, options) => {
  const { type, code } = await (await raw(url, signal, options)).next();
  return code ?? type;
};

describe('authenticate', () => {
  const authenticate = async ({ credentials }) => {
    if (credentials === 'crash') throw new Error('the database password is hunter2');
    return credentials?.startsWith('key:') && credentials.slice(4);
  };

  test('sees each join, host and listing before a room is opened', async () => {
    const seen = [];
    const server = await closing(
      serve(party, {
        port: 0,
        log: quiet,
        authenticate: (request) => seen.push(request) && authenticate(request),
      }),
    );
    const { url } = server;
    const attempts = [join, host, listRooms].map(
      (call) => () => codeOf(call(party, { url, credentials: 'no' })),
    );
    for (const attempt of attempts) expect(await attempt()).toBe('refused');
    expect(seen).toMatchObject(
      ['join', 'host', 'list'].map((purpose) => ({
        purpose,
        credentials: 'no',
        address: '127.0.0.1',
      })),
    );
    await expect(join(party, { url, credentials: 'crash' })).rejects.toThrow(
      /^The server failed\.$/,
    );
    expect(server.rooms).toEqual([]);
    expect((await join(party, { url, credentials: 'key:ann' })).me.account).toBe('ann');
  });

  test('sees the code that is looked up, however it was typed, and names a host too', async () => {
    const seen = [];
    const { url } = await closing(
      relay({ port: 0, authenticate: ({ room }) => seen.push(room) && 'hal' }),
    );
    const { room, me } = await closing(host(party, { url }));
    await join(party, { url, room: ` ${room.toLowerCase()}` });
    expect([me.account, seen]).toEqual(['hal', [undefined, room]]);
  });

  test('names the guest to a host, who never sees the credentials; no client can name itself', async () => {
    const { url } = await closing(relay({ port: 0, authenticate }));
    const { room, admit } = await rawHost(url, { credentials: 'key:hal' });
    await raw(url, opening('hello', { room, credentials: 'key:ann', account: 'admin', extra: 1 }));
    expect((await admit()).hello).toEqual(opening('hello', { room, account: 'ann' }));

    const server = await closing(serve(party, { port: 0 }));
    await (await raw(server.url, opening('hello', { account: 'admin' }))).next();
    expect(server.rooms[0].players[0].account).toBeUndefined();
  });

  test('cannot be passed by a made-up token', async () => {
    const { url } = await closing(serve(party, { port: 0, authenticate }));
    const { room, control } = await rawHost(url, { credentials: 'key:hal' });
    expect(await answerTo(url, opening('hello', { room, token: 'made up' }))).toBe('timed-out');
    expect(
      await answerTo(url, opening('host', { isPublic: true, maxPlayers: 2, token: 'made up' })),
    ).toBe('timed-out');
    expect(control.signals.length).toBe(1);
  });
});

test("a resume token is long, and gives back its own player and no other's", async () => {
  const server = await closing(serve(party, { port: 0 }));
  const welcomes = [];
  for (const name of ['Ann', 'Bob'])
    welcomes.push(await (await raw(server.url, opening('hello', { options: { name } }))).next());
  expect(welcomes.map(({ token }) => Buffer.from(token, 'base64').length)).toEqual([18, 18]);
  const resumed = await raw(server.url, opening('hello', { token: welcomes[1].token }));
  expect(await resumed.next()).toEqual(welcomes[1]);
  resumed.say({ type: 'bye', code: 'closed', message: '' });
  await soon(() => server.rooms[0].all('guest').map(({ name }) => name)).toEqual(['Ann']);
});

test("a Firefox behind a proxy is not told the machine's other addresses", async () => {
  const server = await closing(serve(party, { port: 0 }));
  const headers = { 'user-agent': 'Firefox/140.0', 'x-forwarded-for': '192.0.2.1' };
  const eve = await raw(server.url, opening('hello'), { headers });
  await eve.next();
  eve.say({ type: 'offer', attempt: 1, sdp: description([]) });
  expect((await eve.next()).sdp.match(/candidate:.*/g)).toEqual([
    expect.stringContaining(` 127.0.0.1 ${server.udpPort} typ host`),
  ]);
});

describe('the relay', () => {
  async function guestOf(url, { room, admit }, ...welcomed) {
    const guest = await raw(url, opening('hello', { room }));
    const line = await admit(...welcomed);
    return Object.assign(guest, { line, welcome: await guest.next() });
  }

  test('forwards only between a guest and their own host', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const [one, other] = [await rawHost(url), await rawHost(url)];
    const guests = [await guestOf(url, one), await guestOf(url, one), await guestOf(url, other)];
    for (const [i, { socket, line }] of guests.entries()) {
      socket.send(Uint8Array.of(i));
      line.send(Uint8Array.of(10 + i));
    }
    await sleep(200);
    expect(
      guests.map(({ packets, line }) =>
        [line.packets, packets].map((list) => list.map(([byte]) => byte)),
      ),
    ).toEqual([
      [[0], [10]],
      [[1], [11]],
      [[2], [12]],
    ]);
  });

  test('does not let a guest pose as the host', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const hal = await rawHost(url);
    const eve = await guestOf(url, hal);
    expect(
      await answerTo(
        url,
        opening('host', { isPublic: true, maxPlayers: 2, token: eve.welcome.token }),
      ),
    ).toBe('timed-out');
    eve.say(welcome());
    expect(await eve.next()).toMatchObject({ code: 'bad-peer' });
    expect(eve.line.signals.length).toBe(1);
    expect((await guestOf(url, hal)).welcome.type).toBe('welcome');
  });

  test("believes nothing of a host's welcome but its token, and signs TURN credentials for an hour", async () => {
    const { url } = await closing(
      relay({ port: 0, turn: ['turn:127.0.0.1:3478'], turnSecret: 'secret' }),
    );
    const hal = await rawHost(url);
    const lies = {
      hosted: false,
      iceServers: [{ urls: 'stun:127.0.0.1:7' }],
      addresses: ['ws://a'],
    };
    const { welcome: got } = await guestOf(url, hal, lies, { room: 'OTHER', epoch: 9 });
    const [{ username }] = got.iceServers;
    const credential = createHmac('sha1', 'secret').update(username).digest('base64');
    expect(got).toEqual({
      type: 'welcome',
      token: 'guest token',
      graceMs: 30_000,
      reply: welcome({}, { room: hal.room, epoch: 0, seat: expect.stringMatching(/^0\..{24}$/) })
        .reply,
      hosted: true,
      iceServers: [{ urls: 'turn:127.0.0.1:3478', username, credential }],
    });
    expect(Number.parseInt(username, 10) - Date.now() / 1000).toBeCloseTo(3600, -1);
  });

  test('drops what is over the forwarding limit, or too large', async () => {
    const { url } = await closing(relay({ port: 0, forwardedBytesPerSecond: 10_000 }));
    const { socket, line } = await guestOf(url, await rawHost(url));
    // A guest's allowance starts nearly empty.
    await sleep(1000);
    socket.send(new Uint8Array(1151));
    for (let i = 0; i < 100; i++) socket.send(new Uint8Array(1000 - 93));
    await sleep(300);
    expect(line.packets.length).toBeGreaterThanOrEqual(10);
    expect(line.packets.length).toBeLessThan(15);
    expect(line.packets[0].length).toBe(907);
  });

  test('drops a slow reader, and keeps no backlog for it', async () => {
    const { url } = await closing(relay({ port: 0, forwardedBytesPerSecond: 1e9 }));
    const { socket, line } = await guestOf(url, await rawHost(url));
    socket.pause();
    // Enough to fill the kernel's buffers as well, at a rate that is no flood.
    for (let round = 0; round < 300 && line.isOpen; round++) {
      for (let i = 0; i < 100; i++) line.send(new Uint8Array(1150));
      await sleep(30);
    }
    expect(line.isOpen).toBe(false);
    expect(line.signals.length).toBe(1);
  });

  test('lets a host that lost its socket take its room back, with the guest who waits', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const { control, room, token } = await rawHost(url);
    control.socket.terminate();
    await sleep(3000);
    const early = await raw(url, opening('hello', { room }));
    await sleep(200);
    const again = await rawHost(url, { room, token });
    await again.admit();
    await soon(() => [again.room, early.signals.at(-1).reply?.room]).toEqual([room, room]);
  });
});

test("nonsense from a host ends its guest's connection with an error", async () => {
  const { url } = await closing(relay({ port: 0 }));
  const { room, admit } = await rawHost(url);
  const joining = join(party, { url, room, dataChannel: false });
  const line = await admit();
  for (let i = 1; i < 20; i++) line.send(Uint8Array.of(16, 0, i, 0, 0, 0, 2, 0xff, 0xff));
  await expect(joining).rejects.toMatchObject({
    code: 'bad-peer',
    message: expect.stringContaining('nonsense'),
  });
});

describe('limits', () => {
  const from = (address) => ({ headers: { 'x-forwarded-for': address } });

  test('a school of 120 behind one address can play, mistyped codes and all', async () => {
    const { url } = await closing(serve(party, { port: 0, maxBusyPercent: 100 }));
    const typos = await Promise.all(
      Array.from({ length: 60 }, () => codeOf(join(party, { url, room: 'TYPO' }))),
    );
    expect(new Set(typos)).toEqual(new Set(['room-not-found']));
    const pupils = await Promise.all(
      Array.from({ length: 120 }, () => join(party, { url, dataChannel: false })),
    );
    expect(new Set(pupils.map(({ room }) => room)).size).toBe(30);
  });

  test('an address that guesses too often is refused even the right code, and others are not', async () => {
    const { url } = await closing(serve(party, { port: 0, proxies: 1, maxGuesses: 3 }));
    const { room } = await join(party, { url });
    const guess = (code, address) => answerTo(url, opening('hello', { room: code }), from(address));
    // One IPv6 network counts as one address, and only the proxy's own entry in the header counts.
    for (const i of [1, 2, 3])
      expect(await guess('WRONG', `10.0.0.${i}, 2001:db8::${i}`)).toBe('room-not-found');
    expect(await guess(room, '2001:db8::4')).toBe('server-full');
    expect(await guess(room, '2001:db8:0:1::4')).toBe('welcome');
  });

  test('a port in the header is no part of the address', async () => {
    const seen = [];
    const authenticate = ({ address }) => seen.push(address) > 0;
    const { url } = await closing(
      serve(party, { port: 0, proxies: 1, maxPerAddress: 2, authenticate }),
    );
    const answers = [];
    for (const entry of [
      ...['192.0.2.1:5001', '192.0.2.1', '192.0.2.1:5003'],
      ...['[2001:db8::1]:5001', '[2001:db8::2]', '2001:db8::3'],
      ...['[::ffff:192.0.2.2]:80', '2001:db8:1::5:80'],
    ])
      answers.push(await answerTo(url, opening('hello'), from(entry)));
    expect(answers).toEqual([
      ...['welcome', 'welcome', 'server-full', 'welcome', 'welcome', 'server-full'],
      ...['welcome', 'welcome'],
    ]);
    expect(seen).toEqual([
      ...['192.0.2.1', '192.0.2.1', '2001:db8::1', '2001:db8::2'],
      ...['192.0.2.2', '2001:db8:1::5:80'],
    ]);
  });

  test("a game's largest message arrives, and the start of a longer one ends its sender's connection", async () => {
    const note = { text: t.text(300), far: t.list(t.float(), 10) };
    const heard = [];
    const game = defineGame({
      input: {},
      entities: { dot: entity({}) },
      avatar: 'dot',
      messages: { toRoom: { nod: {}, note } },
    }).rules({
      onJoin: (room, owner) => room.spawn('dot', {}, { owner }),
      move() {},
      messages: { nod() {}, note: (_room, _player, values) => heard.push(values) },
    });
    const { url } = await closing(serve(game, { port: 0 }));
    const largest = { text: '語'.repeat(300), far: Array(10).fill(-2e12) };
    (await closing(join(game, { url }))).send('note', largest);
    await soon(() => heard).toEqual([largest]);

    const eve = await raw(url, opening('hello', { definition: game.schema.hash }));
    await eve.next();
    const unfinished = new Uint8Array(11 + 1024);
    unfinished.set([8, 0, 1, 0, 0, 0, 1, 0, 0, 4, 0]);
    eve.socket.send(unfinished);
    expect(await eve.next()).toMatchObject({ code: 'bad-peer' });
  });

  test('a client that runs over 256 fragments ahead of a gap is put out', async () => {
    const { url } = await closing(serve(party, { port: 0 }));
    const eve = await raw(url, opening('hello'));
    await eve.next();
    for (let id = 1; id <= 258; id++)
      eve.socket.send(Uint8Array.of(8, id >> 8, id, 0, 0, 0, 1, id >> 8, id, 128, 0));
    expect(await eve.next()).toMatchObject({ code: 'bad-peer' });
  });

  test('without a proxy, the header is not believed', async () => {
    const { url } = await closing(serve(party, { port: 0, maxPerAddress: 2 }));
    const enter = (i) => answerTo(url, opening('hello'), from(`10.0.0.${i}`));
    expect([await enter(1), await enter(2), await enter(3)]).toEqual([
      'welcome',
      'welcome',
      'server-full',
    ]);
  });

  test('a seat counts against its address after its socket has gone, but not for long if it never played', async () => {
    const refusals = [];
    const log = { ...quiet, warn: ({ code, address }) => refusals.push([code, address]) };
    const { url } = await closing(serve(party, { port: 0, proxies: 1, maxPerAddress: 2, log }));
    const visit = async (address) => {
      const { next, socket } = await raw(url, opening('hello'), from(address));
      const { type, code } = await next();
      socket.terminate();
      await sleep(50);
      return code ?? type;
    };
    const answers = [];
    for (const last of [1, 1, 1, 2]) answers.push(await visit(`10.0.0.${last}`));
    expect(answers).toEqual(['welcome', 'welcome', 'server-full', 'welcome']);
    expect(refusals).toEqual([['server-full', '10.0.0.1']]);
    await sleep(5200);
    expect(await visit('10.0.0.1')).toBe('welcome');
  });

  test("a host's guests do not count against its address", async () => {
    const { url } = await closing(relay({ port: 0, maxPerAddress: 5 }));
    const { room } = await closing(host(party, { url }));
    for (let guests = 0; guests < 3; guests++)
      expect(await codeOf(join(party, { url, room }))).toBe('accepted');
  });

  test('one address cannot send a host guests without end', async () => {
    const { url } = await closing(relay({ port: 0, maxBusyPercent: 100, proxies: 1 }));
    const { control, room } = await rawHost(url);
    const startedMs = performance.now();
    for (let i = 0; i < 400; i++) {
      const { socket } = await raw(url, opening('hello', { room }), from('10.0.0.1'));
      await sleep(1);
      socket.terminate();
    }
    expect(control.signals.length).toBeGreaterThan(100);
    expect(control.signals.length).toBeLessThan(202 + (performance.now() - startedMs) / 200);
  });

  test.each(['maxRooms', 'maxRoomsPerAddress', 'maxConnections'])('%s', async (limit) => {
    const { url } = await closing(serve(party, { port: 0, [limit]: 2 }));
    const open = () => codeOf(join(party, { url, create: {}, dataChannel: false }));
    expect([await open(), await open(), await open()]).toEqual([
      'accepted',
      'accepted',
      'server-full',
    ]);
  });

  test('unfinished handshakes are few, and do not last', async () => {
    const { url } = await closing(serve(party, { port: 0, maxHandshakes: 2 }));
    const [mute] = [await raw(url), await raw(url)];
    expect(await codeOf(join(party, { url }))).toBe('server-full');
    await once(mute.socket, 'close');
    await soon(() => codeOf(join(party, { url }))).toBe('accepted');
  });

  test.each([
    ['packets', ({ socket }) => socket.send(Uint8Array.of(0))],
    ['signals', ({ say }) => say({ type: 'candidate', attempt: 1, candidate: '' })],
    ['pings', ({ socket }) => socket.ping()],
  ])('a flood of %s ends that socket', async (_, send) => {
    const { url } = await closing(serve(party, { port: 0 }));
    const eve = await raw(url, opening('hello'));
    await eve.next();
    for (let i = 0; i < 20_000; i++) send(eve);
    await soon(() => eve.socket.readyState).toBe(eve.socket.CLOSED);
  });
});

test('no sequence of signals, from a guest or from a host, makes the server throw', async () => {
  const errors = [];
  const server = await closing(
    serve(party, {
      port: 0,
      log: { ...quiet, error: (fields) => errors.push(fields) },
      maxGuesses: 1e6,
      maxRoomsPerAddress: 1e6,
    }),
  );
  const hal = await closing(
    host(party, { url: server.url, onError: (error) => errors.push(error) }),
  );
  const valid = [
    opening('hello', { room: hal.room }),
    opening('hello', { create: {}, options: { name: 'x' } }),
    opening('host', { isPublic: true, maxPlayers: 3 }),
    opening('list'),
    { type: 'offer', attempt: 1, sdp: 'v=0', relayed: true },
    { type: 'answer', attempt: 1, sdp: '' },
    { type: 'candidate', attempt: 1, candidate: 'candidate:' },
    opening('hello', { room: hal.room, seat: 'any', match: { a: 1 } }),
    { type: 'ping', status: status(['any']) },
    { type: 'resign', waitMs: 1 },
    welcome(),
  ];
  const fields = valid.flatMap((base) => Object.keys({ ...base, ...base.request }));
  const keys = [...new Set(fields), 'token', 'pass', '__proto__'];
  const signal = fc
    .tuple(
      fc.constantFrom(...valid),
      fc.dictionary(fc.constantFrom(...keys), fc.jsonValue(), { maxKeys: 1 }),
    )
    .map(([base, damage]) => {
      const { request } = opening('hello', damage);
      return { ...base, ...(request && { request: { ...base.request, ...request } }), ...damage };
    });
  for (const script of fc.sample(fc.array(signal, { minLength: 1, maxLength: 4 }), {
    seed: 1,
    numRuns: 300,
  })) {
    const eve = await raw(server.url);
    for (const next of script) {
      eve.say(next);
      await sleep(3);
    }
    eve.say({ type: 'bye', code: 'closed', message: '' });
    eve.socket.close();
  }
  expect(errors).toEqual([]);
  expect(await codeOf(join(party, { url: server.url }))).toBe('accepted');
});

test('a host that sends entities without end is cut off at 100,000', async () => {
  const swarm = defineGame({ input: {}, entities: { dot: entity({}) }, avatar: 'dot' });
  const onJoin = (room, { id }) =>
    id > 1 && Array.from({ length: 100_500 }, () => room.spawn('dot'));
  const game = swarm.rules({ onJoin, move() {} });
  const { url } = await closing(relay({ port: 0 }));
  const { room } = await closing(host(game, { url, onError() {} }));
  const guest = await join(game, { url, room });
  const reason = await new Promise((resolve) => guest.on('close', resolve));
  expect(reason).toMatchObject({
    code: 'bad-peer',
    message: expect.stringContaining('100000 entities'),
  });
});
