/** Three servers on one Redis, under bots. */
import { setTimeout as sleep } from 'node:timers/promises';
import { join, listRooms } from 'tautline/client';
import { host } from 'tautline/host';
import { serve } from 'tautline/server';
import { expect, test } from 'vitest';
import { freePort } from '../harness/machine.js';
import { describeWith } from '../harness/needs.js';
import { codeOf } from '../live/party.js';
import { bot, soon } from './bot.js';
import { startRedis, startServer } from './processes.js';
import tally from './tally.js';

async function cluster(count, options) {
  const redis = await startRedis();
  const servers = [];
  const add = async (more = options, flags = []) => {
    const server = await startServer(['--redis', redis.url, '--lease-ms', 2000, ...flags], more);
    servers.push(server);
    return server;
  };
  await Promise.all(Array.from({ length: count }, () => add()));
  // Until each has heard of the others.
  await sleep(600);
  return { redis, servers, add };
}

/** Rooms of two. All are asked of the first server, and each second player knocks at the last. */
async function fill(servers, rooms) {
  const bots = [];
  for (let i = 0; i < rooms; i++) {
    const first = await join(tally, { url: servers[0].url, create: {} });
    bots.push(bot(first), bot(await join(tally, { url: servers.at(-1).url, room: first.room })));
  }
  await sleep(1200);
  return bots;
}

const eventsOf = (servers, event) =>
  servers.flatMap((server, index) =>
    server.notes().flatMap((note) => (note.event === event ? { ...note, index } : [])),
  );
const roomsOn = (server) => new Set(eventsOf([server], 'chime').map(({ room }) => room));
const botsOn = (server, bots) => bots.filter(({ client }) => roomsOn(server).has(client.room));

/** In order of time, no server runs a room again once another has. Returns each room's servers. */
function expectOneOwnerAtATime(servers) {
  const owners = new Map();
  for (const { room, index } of eventsOf(servers, 'chime').sort((a, b) => a.atMs - b.atMs)) {
    const order = owners.get(room) ?? [];
    owners.set(room, order.at(-1) === index ? order : [...order, index]);
  }
  for (const order of owners.values()) expect(order).toEqual([...new Set(order)]);
  return owners;
}

describeWith(['redis'], 'processes that share Redis', () => {
  test('spread new rooms, lead to each from any, and end no match in a rolling restart', async () => {
    const { servers, add } = await cluster(3);
    const bots = await fill(servers, 6);
    for (const server of servers) expect(roomsOn(server).size).toBeGreaterThan(0);
    const codes = new Set(bots.map(({ client }) => client.room));
    for (const { url } of servers) {
      expect(new Set((await listRooms(tally, { url })).map(({ code }) => code))).toEqual(codes);
    }

    for (const old of [...servers]) {
      await add();
      old.child.kill('SIGTERM');
      expect(await old.exited).toBe(0);
    }
    await Promise.all(bots.map((it) => it.expectPlaying()));
    await Promise.all(bots.map((it) => it.expectNothingLost()));
    for (const it of bots) await soon(() => it.client.stats.link).toBe('datachannel');
    expect(new Set(bots.flatMap(({ moves }) => moves))).toEqual(new Set(['moved']));
    expect(eventsOf(servers, 'call')).toHaveLength(bots.reduce((sum, { sent }) => sum + sent, 0));
    expect(eventsOf(servers, 'leave')).toEqual([]);
    for (const [room, order] of expectOneOwnerAtATime(servers)) {
      expect(order.at(-1)).toBeGreaterThan(2);
      const chimes = eventsOf(servers, 'chime').flatMap((note) =>
        note.room === room ? note.chimes : [],
      );
      expect(chimes.sort((a, b) => a - b)).toEqual(chimes.map((_, i) => i + 1));
    }
    expect(codes).toContain((await join(tally, { url: servers.at(-1).url }).then(bot)).client.room);
  });

  test('continue the rooms of one that is killed, and of one that is paused, which cannot come back', async () => {
    const { servers } = await cluster(3);
    const bots = await fill(servers, 3);
    const [killed, paused, last] = servers;
    for (const [server, signal] of [
      [killed, 'SIGKILL'],
      [paused, 'SIGSTOP'],
    ]) {
      const struck = botsOn(server, bots).map((it) => [it, it.moves.length, it.client.me.score]);
      expect(struck.length).toBeGreaterThan(0);
      server.child.kill(signal);
      for (const [it, moves, score] of struck) {
        await soon(() => it.moves.slice(moves)).toEqual(['went back']);
        // A second and a half of points, at twenty a second.
        expect(it.client.me.score).toBeGreaterThan(score - 30);
      }
      await Promise.all(bots.map((it) => it.expectPlaying()));
      await sleep(1200);
    }
    const notesBefore = paused.notes().filter(({ event }) => event).length;
    paused.child.kill('SIGCONT');
    await soon(() => paused.said('Another process has taken a room over.').length).toBe(
      roomsOn(paused).size,
    );
    await Promise.all(bots.map((it) => it.expectPlaying()));
    // It may have been stopped in the middle of a tick, but it starts no rule after that.
    expect(paused.notes().filter(({ event }) => event).length - notesBefore).toBeLessThan(2);
    expect(roomsOn(last).size).toBe(3);
    expectOneOwnerAtATime([killed, last]);
  });

  test('play on while Redis is down, refuse joins clearly, and recover when it comes back empty', async () => {
    const { redis, servers } = await cluster(3);
    const bots = await fill(servers, 3);
    const { room } = bots[0].client;
    redis.child.kill('SIGKILL');
    await sleep(3000);
    await Promise.all(bots.map((it) => it.expectPlaying()));
    for (const options of [{}, { room }, { create: {} }]) {
      await expect(join(tally, { url: servers[1].url, ...options })).rejects.toThrow(
        'room directory is down',
      );
    }

    await startRedis(redis.port);
    for (const { url } of servers)
      await soon(() => listRooms(tally, { url }).catch(() => [])).toHaveLength(3);
    bot(await join(tally, { url: servers[2].url, room }));
    expect(bots.flatMap(({ moves }) => moves)).toEqual([]);
    await Promise.all(bots.slice(2).map((it) => it.expectNothingLost()));

    // The checkpoints are back too.
    await sleep(3000);
    servers.find((server) => roomsOn(server).has(room)).child.kill('SIGKILL');
    await soon(() => bots[0].moves).toEqual(['went back']);
    await bots[0].expectPlaying();
    expectOneOwnerAtATime(servers);
  });

  test('finish their matches, up to a deadline, when the new version has another definition', async () => {
    const { add } = await cluster(0);
    const old = await add(undefined, ['--drain-ms', 3000]);
    const [ann, bob, cat] = await fill([old], 2);
    const next = await add({ env: { TALLY_VERSION: '2' } });
    old.child.kill('SIGTERM');
    await soon(async () => (await fetch(`${old.url}/healthz`)).status).toBe(503);
    expect(await codeOf(join(tally, { url: old.url, create: {} }))).toBe('definition-mismatch');
    bot(await join(tally.with({ version: '2' }), { url: old.url }));
    await ann.expectPlaying();
    await Promise.all([ann, bob].map(({ client }) => client.leave()));
    await soon(() => cat.closed).toBe('server-closed');
    expect([await old.exited, eventsOf([old], 'leave').length]).toEqual([0, 4]);
    expect([cat.moves, roomsOn(next).size]).toEqual([[], 1]);
  });

  test('leave rooms in Redis when the only one stops, for the next to continue', async () => {
    const { add } = await cluster(0);
    const flags = ['--port', await freePort()];
    const old = await add(undefined, flags);
    const [ann, bob] = await fill([old], 1);
    for (const it of [ann, bob]) it.rest();
    old.child.kill('SIGTERM');
    await old.exited;
    await add(undefined, flags);
    for (const it of [ann, bob]) {
      await soon(() => it.moves).toEqual(['moved']);
      await it.expectNothingLost();
    }
  });

  test('relay a hosted room from any, through a restart, a kill and a change of host', async () => {
    const { servers } = await cluster(3, { command: ['relay'] });
    const hal = await host(tally, { url: servers[0].url, public: true });
    const ann = bot(await join(tally, { url: servers[1].url }));
    const shy = bot(await join(tally, { url: servers[2].url, room: hal.room, dataChannel: false }));
    servers[0].child.kill('SIGTERM');
    await servers[0].exited;
    await shy.expectPlaying();
    const [{ to }] = servers[0].said('A room was handed on.');
    await sleep(600);
    servers.find(({ url }) => url.endsWith(to.slice(-6))).child.kill('SIGKILL');
    await sleep(200);
    await shy.expectPlaying();
    await sleep(1500);
    await hal.leave();
    await soon(() => ann.client.isHost).toBe(true);
    await shy.expectPlaying();
    for (const it of [ann, shy]) await soon(() => it.echoes.length).toBe(it.echoes.at(-1) + 1);
    expect([ann.moves, shy.moves]).toEqual([['moved'], ['moved']]);
  });

  test('do not start on a wrong address, and repeat no password', async () => {
    const failure = (options) =>
      serve(tally, { port: 0, ...options }).catch(({ message }) => message);
    const port = await freePort();
    expect(await failure({ redis: `redis://:hunter2@127.0.0.1:${port}` })).toBe(
      `Cannot use Redis at 127.0.0.1:${port}: connect ECONNREFUSED 127.0.0.1:${port}`,
    );
    expect(await failure({ redis: 'localhost' })).toContain('not an address');
    expect(await failure({ redis: 'redis://127.0.0.1', host: '0.0.0.0' })).toContain(
      'give publicUrl',
    );
  });
});

test('workers share rooms with no Redis, take over for each other, are started again, and stop together', async () => {
  const supervisor = await startServer(['--workers', 2, '--lease-ms', 2000], { listeners: 2 });
  await sleep(600);
  const bots = await fill(supervisor.listening(), 2);
  const opened = supervisor.said('A room opened.');
  expect(new Set(opened.map(({ pid }) => pid)).size).toBe(2);
  const [{ pid, room }] = opened;
  const struck = bots.filter(({ client }) => client.room === room);

  process.kill(pid, 'SIGTERM');
  for (const it of struck) {
    await soon(() => it.moves).toEqual(['moved']);
    await it.expectNothingLost();
  }
  await soon(() => supervisor.listening().length).toBe(3);
  supervisor.child.kill('SIGTERM');
  for (const it of bots) await soon(() => it.closed).toBe('server-closed');
  expect([await supervisor.exited, eventsOf([supervisor], 'leave').length]).toEqual([0, 4]);
});
