/** What a relay does for hosted rooms: one socket for all guests, codes that outlast it, and a fair list. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { join, listRooms } from 'tautline/client';
import { host } from 'tautline/host';
import { relay, serve } from 'tautline/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HostedRoom } from '../../netcode/relay/hosting/hosted-room.js';
import { bot } from '../moving/bot.js';
import tally from '../moving/tally.js';
import { closing, codeOf, opening, party, raw, soon } from './party.js';
import { rawHost } from './raw-host.js';

const log = { info() {}, warn() {}, error() {} };
/** The clients' work is on the relay's thread too, so that being busy says nothing. */
const SETTINGS = { port: 0, log, maxBusyPercent: 100 };
const started = (options) => closing(relay({ ...SETTINGS, ...options }));
const from = (address) => ({ headers: { 'x-forwarded-for': address } });
const answerOf = async (end) => {
  const { type, code } = await end.next();
  return code ?? type;
};

async function countingProxy(port) {
  const proxy = { opened: 0 };
  const server = createServer((near) => {
    proxy.opened++;
    pipeline(near, connect(port, '127.0.0.1'), near, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}

/** Presses that are made while a link is down are dropped, but no message is. */
async function expectEveryEcho(player) {
  player.rest();
  await soon(() => player.echoes).toEqual(Array.from({ length: player.sent }, (_, n) => n));
}

async function guestOf(url, { room, admit }, fields, options) {
  const guest = await raw(url, opening('hello', { room, ...fields }), options);
  const line = await admit();
  return Object.assign(guest, { line, seat: (await guest.next()).reply.seat });
}

/** Resolves to the token of the guest, who is asked to host. */
async function resignTo(hal, guest) {
  await hal.report([guest.line.seat]);
  hal.saveNonsense();
  hal.control.say({ type: 'resign', waitMs: 0 });
  return (await guest.next()).token;
}

describe("a host's one socket", () => {
  test('carries a burst of guests, and so does its successor', async () => {
    const crowded = party.with({ maxPlayers: 40 });
    const { url, port } = await started();
    const [hals, anns] = [await countingProxy(port), await countingProxy(port)];
    const hal = await host(crowded, { url: hals.url });
    const ann = await closing(join(crowded, { url: anns.url, room: hal.room }));
    const enter = () => closing(join(crowded, { url, room: hal.room, dataChannel: false }));
    const guests = await Promise.all(Array.from({ length: 30 }, enter));
    const followed = guests.map((guest) => new Promise((resolve) => guest.on('migrate', resolve)));
    await hal.leave();
    await Promise.all(followed);
    expect([ann.isHost, hals.opened, anns.opened]).toEqual([true, 1, 2]);
  });

  test('holds only so much of one guest, and passes the others on', async () => {
    const { url } = await started();
    const hal = await rawHost(url);
    const [eve, ann] = [await guestOf(url, hal), await guestOf(url, hal)];
    hal.acks = false;
    // A guest's allowance of bytes starts nearly empty.
    await sleep(1000);
    for (let i = 0; i < 200; i++) eve.socket.send(new Uint8Array(1020));
    eve.say({ type: 'candidate', attempt: 1, candidate: 'last' });
    await eve.line.next();
    ann.socket.send(Uint8Array.of(7));
    await soon(() => ann.line.packets).toEqual([Buffer.of(7)]);
    // Each takes 1 KiB with its stream's number.
    expect(eve.line.packets).toHaveLength(64);
  });

  test("gives a guest who has just joined no whole second's bytes at once", async () => {
    const { url } = await started();
    const hal = await rawHost(url);
    const eve = await guestOf(url, hal);
    hal.acks = false;
    for (let i = 0; i < 200; i++) eve.socket.send(new Uint8Array(1020));
    eve.say({ type: 'candidate', attempt: 1, candidate: 'last' });
    await eve.line.next();
    expect(eve.line.packets.length).toBeGreaterThan(0);
    expect(eve.line.packets.length).toBeLessThan(64);
  });

  test('outlasts a guest whose signal would not fit on it', async () => {
    const { url } = await started();
    const problems = [];
    const hal = bot(await host(tally, { url, onError: (error) => problems.push(error) }));
    const ann = bot(await join(tally, { url, room: hal.client.room, dataChannel: false }));
    const hello = opening('hello', { definition: tally.schema.hash, room: hal.client.room });
    const eve = await raw(url, hello);
    await eve.next();
    const offer = { type: 'offer', attempt: 1, sdp: '' };
    eve.say({ ...offer, sdp: 'x'.repeat(16 * 1024 - JSON.stringify(offer).length) });
    await soon(() => eve.socket.readyState).toBe(eve.socket.CLOSED);
    expect([hal.client.stats.missing, problems]).toEqual([undefined, []]);
    await ann.expectNothingLost();
  });
});

describe('a relay that starts again', () => {
  test('gets a room back with its code, after a change of host, and can change the host again', async () => {
    const asked = [];
    const authenticate = ({ purpose, credentials }) => asked.push(`${purpose} ${credentials}`) > 0;
    const first = await started({ authenticate });
    const { url, port } = first;
    const hal = await host(tally, { url });
    const enter = async (options) => bot(await join(tally, { url, room: hal.room, ...options }));
    const ann = await enter({ credentials: 'ann' });
    const [bob, shy] = [await enter(), await enter({ dataChannel: false })];
    vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => vi.restoreAllMocks());
    await hal.leave();
    await shy.expectPlaying();

    await first.close();
    asked.length = 0;
    await started({ port, authenticate });
    await shy.expectPlaying();
    await soon(() => ann.client.stats.missing).toBe(undefined);
    expect(asked).toEqual(['host ann']);
    const late = await enter({ canHost: false });
    expect(late.client.playerId).toBe(5);

    await ann.client.leave();
    await soon(() => bob.client.isHost).toBe(true);
    await expectEveryEcho(shy);
    await soon(() => shy.moves).toEqual(['moved', 'moved']);
  });

  test('is not needed where another has been announced', async () => {
    const adopted = vi.spyOn(HostedRoom.prototype, 'adoptHost');
    onTestFinished(() => vi.restoreAllMocks());
    const [first, second] = [await started(), await started()];
    const hal = bot(await host(tally, { url: first.url, onError() {} })).client;
    const shy = bot(await join(tally, { url: first.url, room: hal.room, dataChannel: false }));
    adopted.mock.contexts[0].announce([second.url.replace('http', 'ws')]);
    await first.close();
    await shy.expectPlaying();
    await expectEveryEcho(shy);
  });

  test("gives a code to no other room's host, and takes it from a former host for the last", async () => {
    const first = await started();
    const { url, port } = first;
    const [hal, eve] = [await rawHost(url), await rawHost(url)];
    const { room } = hal;
    const ann = await guestOf(url, hal, { canHost: true });
    const successor = await rawHost(url, { room, token: await resignTo(hal, ann) });
    await successor.report([]);
    const bob = await guestOf(url, successor);
    const claim = ({ token }, epoch = 99) =>
      rawHost(url, { room, token, epoch, seats: [bob.line.seat] });
    expect([(await claim(eve)).answer.code, (await claim(hal)).answer.type]).toEqual([
      'timed-out',
      'deposed',
    ]);

    await first.close();
    await started({ port });
    expect((await claim(eve)).answer.code).toBe('timed-out');
    expect((await claim({ token: hal.token.replace(/^0/, '1') })).answer.code).toBe('timed-out');
    const usurper = await claim(hal);
    const resume = () => raw(url, opening('hello', { room, seat: bob.seat, token: 'any' }));
    expect(await answerOf(await resume())).toBe('unreachable');
    const rightful = await claim(successor, 1);
    expect([rightful.room, await answerOf(usurper.control)]).toEqual([room, 'deposed']);
    const back = await resume();
    await rightful.admit();
    expect((await back.next()).reply).toMatchObject({ room, epoch: 1 });
  });

  test('tells a host whom it does not let back in', async () => {
    const first = await started();
    const problems = [];
    const onError = ({ code }) => problems.push(code);
    const hal = await closing(host(party, { url: first.url, onError }));
    await first.close();
    await started({ port: first.port, authenticate: () => false });
    await soon(() => problems).toEqual(['server-closed', 'refused']);
    await soon(() => hal.stats.missing).toBe('relay');
  });

  test('leaves a room running whose host it does not let back in, though its guests are gone', async () => {
    const first = await started();
    const problems = [];
    const hal = bot(
      await host(tally, { url: first.url, onError: ({ code }) => problems.push(code) }),
    );
    bot(await join(tally, { url: first.url, room: hal.client.room, dataChannel: false }));
    await first.close();
    await sleep(3500);
    await started({ port: first.port, authenticate: () => false });
    await soon(() => problems).toContain('refused');
    expect(hal.closed).toBe(undefined);
  });
});

test("a former host has seen nothing that claims a guest's seat, or the room once it has ended", async () => {
  const { url } = await started();
  const hal = await rawHost(url);
  const { room } = hal;
  const [ann, bob] = [await guestOf(url, hal, { canHost: true }), await guestOf(url, hal)];
  const resumed = await raw(url, opening('hello', { room, seat: bob.seat, token: 'guest token' }));
  const { hello } = await hal.admit();
  expect((await resumed.next()).reply.seat).toBe(bob.seat);
  const successor = await rawHost(url, { room, token: await resignTo(hal, ann) });
  await successor.report([bob.line.seat]);

  const seen = JSON.stringify([hal.control.signals, bob.line.signals, hello]);
  expect(seen).not.toContain(bob.seat.slice(2));
  for (const seat of [hello.request.seat, `0.${hello.request.seat}==`]) {
    for (const token of [undefined, 'guest token'])
      expect((await (await raw(url, opening('hello', { room, seat, token }))).next()).type).toBe(
        'bye',
      );
  }
  successor.control.say({ type: 'bye', code: 'closed', message: '' });
  await soon(() => codeOf(join(party, { url, room }))).toBe('room-not-found');
  expect((await rawHost(url, { room, token: hal.token, epoch: 9 })).answer.type).toBe('deposed');
});

test("the list has dedicated rooms first, believes no host's count, and is not filled by one address", async () => {
  const { url } = await closing(serve(party, { ...SETTINGS, proxies: 1 }));
  const offer = (address) => rawHost(url, { isPublic: true, maxPlayers: 100 }, from(address));
  const fakes = await Promise.all(Array.from({ length: 110 }, () => offer('10.0.0.1')));
  await Promise.all(fakes.map(({ report }) => report([], { players: 99 })));
  const [lone, pair] = [await offer('10.0.0.2'), await offer('10.0.0.3')];
  await guestOf(url, pair);
  const { room } = await closing(join(party, { url, create: { maxPlayers: 1 } }));
  await sleep(50);

  const listed = await listRooms(party, { url });
  expect(listed.slice(0, 3)).toMatchObject([
    { code: room },
    { code: pair.room, players: 2 },
    { players: 1 },
  ]);
  expect([listed.length, listed.findIndex(({ code }) => code === lone.room)]).toEqual([100, 12]);
});
