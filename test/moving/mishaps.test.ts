/** What can go wrong around a move, with all of a cluster's servers in this process. */
import { setTimeout as sleep } from 'node:timers/promises';
import { defineGame, entity, t } from 'tautline';
import { join, listRooms } from 'tautline/client';
import { host } from 'tautline/host';
import { relay, serve } from 'tautline/server';
import { expect, test } from 'vitest';
import { describeWith } from '../harness/needs.js';
import { closing, codeOf, opening, party, raw } from '../live/party.js';
import { rawHost, status } from '../live/raw-host.js';
import { bot, chimesOf, soon } from './bot.js';
import parked from './parked-format-1.json' with { type: 'json' };
import { fillRedis, startRedis, startServer } from './processes.js';
import tally from './tally.js';

const withRules = (rules) => tally.withRules(rules);
const hello = (fields) => opening('hello', { definition: tally.schema.hash, ...fields });

const log = { info() {}, warn() {}, error() {} };
const on = (redis, options) => ({ port: 0, redis: redis.url, drainMs: 0, log, ...options });

describeWith(['redis'], 'a cluster', () => {
  test('carries out the kick of an async rule that a hand-over waits for', async () => {
    const redis = await startRedis();
    let decide;
    const verdict = new Promise((resolve) => {
      decide = resolve;
    });
    const left = [];
    const game = withRules({
      messages: {
        async call(room, player, message) {
          tally.rules.messages.call(room, player, message);
          if (player.id === 2) player.kick(await verdict);
        },
      },
      onLeave: (_, { id }) => left.push(id),
    });
    const old = await closing(serve(game, on(redis)));
    const ann = bot(await join(game, { url: old.url }));
    const bob = bot(await join(game, { url: old.url }));
    await soon(() => bob.echoes.length).toBeGreaterThan(0);
    const next = await closing(serve(game, on(redis)));
    const closed = old.close();
    await sleep(200);
    decide('Banned.');
    await closed;
    expect(left).toEqual([2]);
    await soon(() => [ann.moves, bob.closed]).toEqual([['moved'], 'refused']);
    await ann.expectNothingLost();
    expect(next.rooms[0].players.map(({ id }) => id)).toEqual([1]);
  });

  test('hands a room over with the player whose onJoin was running, and without one whose onLeave was', async () => {
    const redis = await startRedis();
    const ran = [];
    const game = withRules({
      onJoin: (room, player) =>
        sleep(300).then(() => ran.push(`join ${player.id}`) && tally.rules.onJoin(room, player)),
      onLeave: (_, { id }) => sleep(300).then(() => ran.push(`leave ${id}`)),
    });
    const old = await closing(serve(game, on(redis)));
    const next = await closing(serve(game, on(redis)));
    const ann = await join(game, { url: old.url, create: {} });
    const [owner, other] = old.rooms.length > 0 ? [old, next] : [next, old];
    const joining = join(game, { url: owner.url, room: ann.room });
    await sleep(100);
    await ann.leave();
    await sleep(20);
    await owner.close();
    await bot(await joining).expectNothingLost();
    expect([ran, other.rooms[0].all('player').length]).toEqual([
      ['join 1', 'join 2', 'leave 1'],
      1,
    ]);
  });

  test('lets an onLeave finish that begins late in the wait for a hand-over', async () => {
    const redis = await startRedis();
    const ran = [];
    const game = withRules({
      messages: {
        call: (_, player, { n }) => n === 0 && sleep(700).then(() => player.kick('Bye.')),
      },
      onLeave: () => sleep(700).then(() => ran.push('left')),
    }).with({ ruleTimeoutMs: 1000 });
    const old = await closing(serve(game, on(redis)));
    bot(await join(game, { url: old.url }));
    await sleep(150);
    await old.close();
    expect(ran).toEqual(['left']);
  });

  test('continues a room that was parked in format 1, whose accounts take their seats back', async () => {
    const redis = await startRedis();
    await fillRedis(redis, parked);
    const authenticate = ({ credentials }) => credentials ?? true;
    const server = await closing(serve(tally, on(redis, { leaseMs: 1000, authenticate })));
    const { url } = server;
    await soon(() => listRooms(tally, { url })).toMatchObject([
      { code: parked.code, players: 2, maxPlayers: 3 },
    ]);
    const bob = await closing(join(tally, { url, credentials: 'bob' }));
    expect([bob.room, bob.me]).toEqual([
      parked.code,
      { id: 3, x: 0, score: 5, secret: 'secret of 2' },
    ]);
    expect(server.rooms[0].players[0]).toMatchObject({ account: 'ann', avatar: { score: 3 } });
    await soon(() => chimesOf(bob)).toBeGreaterThan(16);
  });

  test('plays on while Redis hangs, however short the lease', async () => {
    const redis = await startRedis();
    const { url } = await closing(serve(tally, on(redis, { leaseMs: 1000 })));
    const { client } = bot(await join(tally, { url }));
    redis.child.kill('SIGSTOP');
    await sleep(1200);
    const chimes = chimesOf(client);
    await sleep(800);
    expect(chimesOf(client)).toBeGreaterThan(chimes);
    redis.child.kill('SIGCONT');
  });

  test('does not run a woken room merely because the first question to Redis fails', async () => {
    const redis = await startRedis();
    const server = await startServer(['--redis', redis.url, '--lease-ms', 1000]);
    const ann = bot(await join(tally, { url: server.url }));
    server.child.kill('SIGSTOP');
    redis.child.kill('SIGKILL');
    await sleep(1200);
    const [wokenAtMs, before] = [Date.now(), server.lines.length];
    server.child.kill('SIGCONT');
    await ann.expectPlaying();
    // Its tries take a lease. It may have been stopped in the middle of one tick.
    const chimes = () =>
      server
        .notes()
        .slice(before)
        .filter(({ event }) => event === 'chime');
    await soon(() => chimes().length).toBeGreaterThan(1);
    expect(chimes()[1].atMs - wokenAtMs).toBeGreaterThan(900);
  });

  test('keeps a checkpoint for a host that is sent to another relay between two ticks', async () => {
    const redis = await startRedis();
    const game = defineGame({
      tickRate: 5,
      snapshotRate: 5,
      input: { run: t.bool() },
      entities: { pawn: entity({ x: t.float() }) },
      avatar: 'pawn',
    }).rules({ onJoin: (room, owner) => room.spawn('pawn', {}, { owner }), move() {} });
    const old = await closing(relay(on(redis)));
    const problems = [];
    const hal = await host(game, { url: old.url, onError: (error) => problems.push(error) });
    const ann = await closing(join(game, { url: old.url, room: hal.room }));
    await closing(relay(on(redis)));
    await old.close();
    await sleep(1200);
    await hal.leave();
    expect(problems).toEqual([]);
    await soon(() => ann.isHost).toBe(true);
  });

  test('gives a host whose room has ended its code back, at any process', async () => {
    const redis = await startRedis();
    const first = await closing(relay(on(redis, { park: false })));
    const { room, token } = await rawHost(first.url);
    await first.close();
    const [second, third] = [await closing(relay(on(redis))), await closing(relay(on(redis)))];
    const back = await rawHost(second.url, { room, token, epoch: 0, status: status([]) });
    expect(back.answer).toMatchObject({ type: 'hosting', room });
    await sleep(1200);
    const guest = await raw(third.url, opening('hello', { room }));
    expect((await guest.next()).url).toContain(String(second.port));
  });

  test('gives no former host the code of a room that has ended under a later one', async () => {
    const redis = await startRedis();
    const { url } = await closing(relay(on(redis)));
    const hal = await rawHost(url);
    const ann = await raw(url, opening('hello', { room: hal.room, canHost: true }));
    const { seat } = await hal.admit();
    await ann.next();
    await hal.report([seat]);
    hal.saveNonsense();
    hal.control.say({ type: 'resign', waitMs: 0 });
    const successor = await rawHost(url, { room: hal.room, token: (await ann.next()).token });
    successor.control.say({ type: 'bye', code: 'closed', message: '' });
    await sleep(1200);
    const other = await closing(relay(on(redis)));
    const back = await rawHost(other.url, { room: hal.room, token: hal.token, epoch: 9 });
    expect(back.answer.type).toBe('deposed');
  });

  test("lists an address's surplus hosted rooms after everybody else's", async () => {
    const redis = await startRedis();
    const { url } = await closing(relay(on(redis, { proxies: 1, leaseMs: 1000 })));
    const offer = (address) =>
      rawHost(url, { isPublic: true }, { headers: { 'x-forwarded-for': address } });
    const honest = [await offer('10.0.0.2')];
    await Promise.all(Array.from({ length: 120 }, () => offer('10.0.0.1')));
    honest.push(await offer('10.0.0.3'), await offer('10.0.0.4'), await offer('10.0.0.5'));
    await sleep(600);
    const first = (await listRooms(party, { url })).slice(0, 14).map(({ code }) => code);
    expect(first).toEqual(expect.arrayContaining(honest.map(({ room }) => room)));
  });

  test('takes no room over for someone who has only its code', async () => {
    const redis = await startRedis();
    const server = await startServer(['--redis', redis.url, '--lease-ms', 1000]);
    const { room } = (await (await raw(server.url, hello())).next()).reply;
    const other = await closing(serve(tally, on(redis)));
    server.child.kill('SIGKILL');
    await sleep(1200);
    const stranger = await raw(
      other.url,
      hello({ room, token: 'any', seat: 'any', silentMs: 5000 }),
    );
    expect((await stranger.next()).message).toContain('server has stopped');
  });

  test('counts each wrong code, and then tells no right one from a wrong one', async () => {
    const redis = await startRedis();
    const authenticate = ({ credentials }) => credentials === 'friend';
    const { url } = await closing(serve(tally, on(redis, { maxGuesses: 2, authenticate })));
    const { room } = await closing(join(tally, { url, credentials: 'friend' }));
    const answerTo = async (fields) => (await (await raw(url, hello(fields))).next()).code;
    // A player who still hears their room is not put out by a process that has not heard of it.
    expect(await answerTo({ room: 'UNHEARD', token: 'any', seat: 'any', silentMs: 20 })).toBe(
      'unreachable',
    );
    const guesses = await Promise.all(
      [1, 2, 3, 4].map(() => codeOf(join(tally, { url, room: 'WRONG' }))),
    );
    expect(guesses).toContain('room-not-found');
    expect(await answerTo({ room: 'WRONG', token: 'any', seat: 'any' })).toBe('server-full');
    expect(await answerTo({ room, token: 'any', seat: 'any' })).toBe('server-full');
  });
});
