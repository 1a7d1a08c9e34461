/** Hosted rooms that outlive their host, with Node at every end. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import { relay } from 'tautline/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { closing, opening, raw } from '../live/party.js';
import { rawHost } from '../live/raw-host.js';
import { bot, chimesOf, soon } from './bot.js';
import tally from './tally.js';

const hostsAmong = (bots) => bots.filter(({ client }) => client.isHost);
const guests = async (url, room, all) => {
  const joined = [];
  for (const options of all) joined.push(bot(await join(tally, { url, room, ...options })));
  return joined;
};

async function hostInProcess(url) {
  const child = fork(new URL('host-process.ts', import.meta.url), [url], {
    execArgv: ['--import', 'tsx'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const [{ room, id }] = await once(child, 'message');
  const ask = async () => child.send('') && (await once(child, 'message'))[0];
  return { child, room, id, ask };
}

test('hosts leave one after another, and nothing is lost: no message, point, secret or job', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const hal = await host(tally, { url });
  const [shy, ann, bob] = await guests(url, hal.room, [{ dataChannel: false }, {}, {}]);
  await sleep(700);
  await hal.leave();
  await soon(() => hostsAmong([shy, ann, bob])).toEqual([ann]);
  await soon(() => bob.client.stats.link).toBe('datachannel');
  await ann.expectNothingLost();
  await ann.client.leave();
  await soon(() => hostsAmong([shy, bob])).toEqual([bob]);

  for (const it of [shy, bob]) {
    await it.expectPlaying();
    await it.expectNothingLost();
    expect(it.moves).toEqual(['moved', 'moved']);
    expect(it.client.corrections).toEqual([]);
  }
  await soon(() => shy.client.all('player').map(({ secret }) => secret)).toEqual([
    'secret of 2',
    undefined,
  ]);
  const late = await join(tally, { url, room: hal.room, canHost: false });
  expect(late.me.secret).toBe('secret of 5');

  await bob.client.leave();
  await soon(() => shy.closed).toBe('host-left');
});

test('after a host is killed, a guest goes on from under a second before', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const { child, room } = await hostInProcess(url);
  const both = await guests(url, room, [{}, {}]);
  await sleep(2000);
  const [{ client }] = both;
  const before = chimesOf(client);
  const after = new Promise((resolve) => client.on('migrate', () => resolve(chimesOf(client))));
  child.kill('SIGKILL');
  expect(before - (await after)).toBeLessThan(10);
  for (const it of both) await it.expectPlaying();
  expect(both.map(({ moves }) => moves)).toEqual([['went back'], ['went back']]);
  expect(hostsAmong(both)).toHaveLength(1);
});

test('a host that was frozen comes back as a guest, with its avatar', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const { child, room, id, ask } = await hostInProcess(url);
  const [ann] = await guests(url, room, [{}]);
  await sleep(1000);
  child.kill('SIGSTOP');
  await soon(() => ann.client.isHost).toBe(true);
  await sleep(1000);
  const chimes = chimesOf(ann.client);
  child.kill('SIGCONT');
  await soon(async () => (await ask()).isHost).toBe(false);
  await soon(async () => (await ask()).chimes).toBeGreaterThan(chimes + 5);
  expect((await ask()).id).toBe(id);
  expect([ann.client.isHost, ann.moves, ann.client.all('player').length]).toEqual([
    true,
    ['went back'],
    2,
  ]);
});

test('a frozen host is waited for, once the only guest that could host has left', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const { child, room } = await hostInProcess(url);
  const [ann, shy] = await guests(url, room, [{}, { canHost: false }]);
  await sleep(200);
  await ann.client.leave();
  await sleep(200);
  child.kill('SIGSTOP');
  await sleep(3500);
  await soon(() => shy.client.stats).toMatchObject({ interrupted: true, missing: 'host' });
  child.kill('SIGCONT');
  await shy.expectPlaying();
  expect(shy.moves).toEqual([]);

  // Now it is the guest's own link that fails.
  await soon(() => shy.client.stats).toMatchObject({ interrupted: false, missing: undefined });
  shy.client.intercept(() => {});
  await soon(() => shy.client.stats).toMatchObject({ interrupted: true, missing: undefined });
  shy.client.intercept(undefined);
});

test('a lone host that was suspended for minutes gets its code back', async () => {
  const now = performance.now.bind(performance);
  let skippedMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now() + skippedMs);
  onTestFinished(() => vi.restoreAllMocks());
  const { url } = await closing(relay({ port: 0 }));
  const { child, room, ask } = await hostInProcess(url);
  const enter = () => join(tally, { url, room }).catch(({ code }) => code);
  child.kill('SIGSTOP');
  await sleep(100);
  skippedMs = 300_000;
  // Timers do not jump with the clock, so the relay notices when it next wakes to sample its load.
  await sleep(400);
  expect(await enter()).toBe('room-not-found');
  child.kill('SIGCONT');
  await soon(async () => (await enter()).leave?.()).toBe(true);
  expect(await ask()).toMatchObject({ room, isHost: true });
});

test('a host whose page has stalled does not predict the ticks that its room has dropped', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const hal = bot(await host(tally, { url, onError() {} }));
  const { client } = hal;
  await hal.expectPlaying();
  const before = client.stats.judgedTick;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3000);
  // A page draws before anything else.
  client.draw();
  await soon(() => client.stats.judgedTick).toBeGreaterThan(before + 40);
  // It would be 180 ahead of where the stall began, and stuck until the room got there.
  expect(client.stats.tick - client.stats.judgedTick).toBeLessThan(60);
  await soon(() => client.stats.interrupted).toBe(false);
});

describe('a host that has lost the relay', () => {
  async function cuttable(count = 1) {
    const server = await closing(relay({ port: 0 }));
    const sockets = new Set();
    const path = { isCut: false };
    const proxy = createServer((near) => {
      if (path.isCut) return near.destroy();
      const far = connect(server.port, '127.0.0.1');
      near.pipe(far).pipe(near);
      for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    onTestFinished(() => proxy.close());
    const hal = bot(await host(tally, { url: `http://127.0.0.1:${proxy.address().port}` }));
    const all = await guests(server.url, hal.client.room, Array(count).fill({}));
    for (const { client } of all) await soon(() => client.stats.link).toBe('datachannel');
    await sleep(700);
    path.isCut = true;
    for (const socket of sockets) socket.destroy();
    return { hal, ann: all[0], all, path, server };
  }

  test('keeps the room while its guests still hear it', async () => {
    const { hal, ann, path } = await cuttable();
    await sleep(4000);
    path.isCut = false;
    await sleep(1500);
    await ann.expectNothingLost();
    expect([hal.client.isHost, ann.moves]).toEqual([true, []]);
  });

  test('leaves the room to a guest who has not', async () => {
    const { hal, ann } = await cuttable();
    await hal.client.leave();
    await soon(() => [ann.client.isHost, ann.closed]).toEqual([true, undefined]);
  });

  test('closes the room when it leaves, if nobody has the relay, and tells its guests', async () => {
    const { hal, ann, server } = await cuttable();
    await server.close();
    await hal.client.leave();
    await soon(() => ann.closed).toBe('host-left');
  });

  test('keeps the room though one guest of three has stalled, and stops before two have it moved', async () => {
    const { hal, all, path } = await cuttable(3);
    const [ann, bob, cat] = all;
    const stall = ({ client }) => {
      let hasMoved = false;
      const first = client.connection;
      client.intercept((pass) => {
        hasMoved ||= client.connection !== first;
        if (hasMoved) pass(performance.now());
      });
    };
    stall(ann);
    await sleep(4000);
    await cat.expectPlaying();
    expect([hostsAmong([hal, ...all]), hal.client.stats.missing]).toEqual([[hal], 'relay']);

    stall(bob);
    await soon(() => hostsAmong(all).length).toBe(1);
    const chimes = chimesOf(hal.client);
    await soon(() => all.map(({ moves }) => moves)).toEqual(Array(3).fill(['went back']));
    await soon(() => hal.client.stats.interrupted).toBe(true);
    expect(chimesOf(hal.client)).toBe(chimes);
    path.isCut = false;
    await soon(() => hal.moves).toEqual(['went back']);
  });

  test('and its guests stops the room, and is a guest once it is back', async () => {
    const { hal, ann, path } = await cuttable();
    ann.client.intercept((pass) => ann.client.isHost && pass(performance.now()));
    await soon(() => ann.client.isHost).toBe(true);
    await sleep(1500);
    const chimes = chimesOf(hal.client);
    await sleep(500);
    expect(chimesOf(hal.client)).toBe(chimes);
    path.isCut = false;
    await soon(() => hal.moves).toEqual(['went back']);
    await hal.expectPlaying();
    expect(hostsAmong([hal, ann])).toEqual([ann]);
  });
});

describe('the relay', () => {
  const definition = tally.schema.hash;
  const hello = (fields) => opening('hello', { definition, canHost: true, ...fields });
  const offer = (fields) =>
    opening('host', { definition, isPublic: false, maxPlayers: 4, ...fields });

  test('shows a guest no hidden field, and passes over one that will not take the room', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const hal = await host(tally, { url });
    const idler = await raw(url, hello({ room: hal.room }));
    await idler.next();
    const [ann] = await guests(url, hal.room, [{}]);
    await sleep(700);
    await hal.leave();
    const { type, token } = await idler.next();
    expect(type).toBe('take-over');
    await soon(() => ann.client.isHost).toBe(true);
    await ann.expectPlaying();
    expect(Buffer.concat(idler.packets).includes('secret of 1')).toBe(false);

    const tooLate = await raw(url, offer({ room: hal.room, token }));
    expect([(await tooLate.next()).type, tooLate.packets]).toEqual(['deposed', []]);
  });

  test('does not offer the room to one who has lost their seat', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const { control, room, admit, report, saveNonsense } = await rawHost(url, { definition });
    const first = await raw(url, hello({ room }));
    (await admit()).say({ type: 'bye', code: 'refused', message: '' });
    const { seat } = (await first.next()).reply;
    await report(['own']);
    const kicked = await raw(url, hello({ room, token: 'guest token', seat }));
    await soon(() => control.signals.filter(({ type }) => type === 'guest')).toHaveLength(2);
    saveNonsense();
    control.say({ type: 'resign', waitMs: 0 });
    expect(await kicked.next()).toEqual({ type: 'redirect' });
    const again = await raw(url, hello({ room, token: 'guest token', seat }));
    await once(again.socket, 'close');
    const told = again.signals.filter(({ type }) => type !== 'missing');
    expect(told).toMatchObject([{ type: 'bye', code: 'host-left' }]);
  });

  test('counts a guest who lies about the host once, however often it asks', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const hal = await rawHost(url, { definition });
    const seats = [];
    const digests = [];
    for (let count = 0; count < 2; count++) {
      const guest = await raw(url, hello({ room: hal.room }));
      digests.push((await hal.admit()).seat);
      seats.push((await guest.next()).reply.seat);
    }
    hal.saveNonsense();
    await hal.report(digests, { voters: digests });
    hal.isSilent = true;
    const complain = (seat) =>
      raw(url, hello({ room: hal.room, seat, token: 'guest token', silentMs: 60_000 }));
    const isDeposed = () => hal.control.signals.some(({ type }) => type === 'deposed');
    await sleep(1900);
    for (let count = 0; count < 3; count++) await complain(seats[0]);
    await sleep(200);
    expect(isDeposed()).toBe(false);
    await Promise.all(seats.map(complain));
    await soon(isDeposed).toBe(true);
  });

  test('closes a room whose checkpoint no guest can open', async () => {
    const { url } = await closing(relay({ port: 0 }));
    const { control, room, admit, report, saveNonsense } = await rawHost(url, { definition });
    const joining = join(tally, { url, room }).catch(({ code }) => code);
    const { seat } = await admit();
    saveNonsense();
    await soon(() => control.signals.at(-1)).toEqual({ type: 'saved' });
    await report([seat]);
    await sleep(100);
    control.say({ type: 'resign', waitMs: 0 });
    expect(await joining).toBe('host-left');
  });

  test('says when it has no space for a checkpoint, and that room ends with its host', async () => {
    const { url } = await closing(relay({ port: 0, maxCheckpointBytes: 16 * 100 }));
    const problems = [];
    const hal = await host(tally, { url, onError: ({ message }) => problems.push(message) });
    const [ann] = await guests(url, hal.room, [{}]);
    await soon(() => problems).toEqual([expect.stringContaining('no space left')]);
    await ann.expectNothingLost();
    await hal.leave();
    await soon(() => ann.closed).toBe('host-left');
  });
});
