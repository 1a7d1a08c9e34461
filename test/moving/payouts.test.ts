/** Deploys, crashes and hangs of real processes, and what is paid out through them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import { expect, test } from 'vitest';
import { describeWith } from '../harness/needs.js';
import { closing, codeOf } from '../live/party.js';
import { bank } from './bank.js';
import { soon } from './bot.js';
import crashed from './crashed-format-2.json' with { type: 'json' };
import { fillRedis, startRedis, startServer } from './processes.js';

const command = ['serve', 'test/moving/bank.ts'];
const log = { info() {}, warn() {}, error() {} };

async function earning(url, name, coins, how) {
  const client = await closing(join(bank('first'), { url, options: { name }, ...how }));
  const it = { client, moves: [] };
  client.on('migrate', ({ wentBack }) => it.moves.push(wentBack));
  client.on('close', ({ code }) => {
    it.closed = code;
  });
  client.send('earn', { coins });
  await soon(() => client.me.coins).toBe(coins);
  return it;
}

async function inThisProcess(redis, version, options) {
  const [notes, errors] = [[], []];
  const game = bank(version, (note) => notes.push(note));
  const onError = ({ message }) => errors.push(message);
  const settings = {
    port: 0,
    redis: redis.url,
    leaseMs: 1000,
    graceMs: 1000,
    drainMs: 0,
    park: false,
  };
  const server = await closing(serve(game, { ...settings, log, onError, ...options }));
  return { server, notes, errors, url: server.url };
}

const eventsOf = (server, event) => server.notes().filter((note) => note.event === event);

describeWith(['redis'], 'with Redis', () => {
  test('a crash repeats only the onLeave that it cut short, and nobody need return for the rest to be paid', async () => {
    const redis = await startRedis();
    const doomed = await startServer(['--redis', redis.url, '--lease-ms', 1000], { command });
    const players = [];
    for (const [name, coins] of Object.entries({ ann: 5, bob: 7, slow: 9 }))
      players.push(await earning(doomed.url, name, coins));
    await Promise.all(players.slice(1).map(({ client }) => client.leave()));
    await soon(() => eventsOf(doomed, 'paid')).toHaveLength(2);
    await sleep(200);
    doomed.child.kill('SIGKILL');
    const { notes } = await inThisProcess(redis, 'first');
    await soon(() => notes).toMatchObject([
      eventsOf(doomed, 'paid').find(({ name }) => name === 'slow'),
      { name: 'ann', coins: 5, reason: 'timed-out' },
      { event: 'closed', reason: 'empty' },
    ]);
  });

  test('players follow their room to a process that started after they had joined', async () => {
    const redis = await startRedis();
    const doomed = await startServer(['--redis', redis.url, '--lease-ms', 1000], { command });
    const ann = await earning(doomed.url, 'ann', 5);
    await inThisProcess(redis, 'first', { graceMs: 30_000 });
    await sleep(1500);
    doomed.child.kill('SIGKILL');
    await soon(() => [ann.moves, ann.client.me.coins]).toEqual([[true], 5]);
  });

  test('a parked room whose definition has changed is closed by the new one, and its players are told', async () => {
    const redis = await startRedis();
    const old = await inThisProcess(redis, 'first', { graceMs: 30_000, park: true });
    const ann = await earning(old.url, 'ann', 50);
    await old.server.close();
    const { notes } = await inThisProcess(redis, 'added', { port: old.server.port });
    await soon(() => ann.closed).toMatch(/^(server-closed|definition-mismatch)$/);
    await soon(() => [...old.notes, ...notes]).toMatchObject([
      { name: 'ann', coins: 50, reason: 'server-closed' },
      { event: 'closed', reason: 'server-closed' },
    ]);
  });

  test('a room that a crash left in format 2 is continued, with the leave that was under way', async () => {
    const redis = await startRedis();
    await fillRedis(redis, crashed);
    const { notes } = await inThisProcess(redis, 'first');
    await soon(() => notes).toMatchObject([
      { name: 'slow', coins: 9, reason: 'left', key: crashed.keyOfSlow },
      { name: 'ann', coins: 5 },
      { event: 'closed' },
    ]);
  });

  test('a version that has renamed a field pays no starting value in its place', async () => {
    const redis = await startRedis();
    await fillRedis(redis, crashed);
    const { notes, errors } = await inThisProcess(redis, 'renamed');
    await soon(() => notes).toMatchObject([{ event: 'closed', reason: 'server-closed' }]);
    expect(errors).toEqual(Array(2).fill(expect.stringContaining('player.gold has no value')));
  });

  test('the readiness check says when Redis is lost, while the health check does not fail', async () => {
    const redis = await startRedis();
    const { url } = await inThisProcess(redis, 'first', { maxBusyPercent: 100 });
    const ask = (path) => fetch(url + path).then(async (it) => `${it.status} ${await it.text()}`);
    expect(await ask('/readyz')).toBe('200 ready\n');
    redis.child.kill('SIGKILL');
    await soon(() => ask('/readyz')).toBe('503 no-redis\n');
    expect(await ask('/healthz')).toBe('200 ok\n');
  });
});

test('a room that hangs its worker is closed after the second, both are replaced, and other rooms play on', async () => {
  const flags = ['--workers', 3, '--lease-ms', 2000];
  const supervisor = await startServer(flags, { command, listeners: 3 });
  await sleep(600);
  const others = [];
  for (let coins = 1; coins <= 3; coins++)
    others.push(await earning(supervisor.url, 'other', coins, { create: {} }));
  const ann = await earning(supervisor.url, 'ann', 50, { create: {} });
  await sleep(1200);
  ann.client.send('hang', {});
  await expect.poll(() => ann.closed, { timeout: 30_000 }).toBe('room-closed');
  await soon(() => supervisor.listening()).toHaveLength(5);
  for (const { client } of others) client.send('earn', { coins: 10 });
  await soon(() => others.map(({ client }) => client.me.coins)).toEqual([11, 12, 13]);
  expect(eventsOf(supervisor, 'hang')).toHaveLength(2);
  expect(eventsOf(supervisor, 'paid')).toMatchObject([{ name: 'ann', coins: 50 }]);

  // The last to die leave their rooms to nobody, in a store that is about to end.
  for (const { pid } of supervisor.listening()) if (isAlive(pid)) process.kill(pid, 'SIGKILL');
  supervisor.child.kill('SIGTERM');
  await sleep(100);
  supervisor.child.kill('SIGTERM');
  expect([await supervisor.exited, eventsOf(supervisor, 'paid').length]).toEqual([0, 4]);
});

test('one Ctrl-C that arrives twice waits for a slow payout, and a second does not', async () => {
  const server = await startServer([], { command });
  await earning(server.url, 'slow', 9);
  for (const waitMs of [20, 600]) {
    server.child.kill('SIGINT');
    await sleep(waitMs);
  }
  expect([server.child.signalCode, eventsOf(server, 'paid').length]).toEqual([null, 1]);
  server.child.kill('SIGINT');
  await server.exited;
  expect(server.child.signalCode).toBe('SIGINT');
});

test('a process whose main thread is busy refuses newcomers, and says that it is full', async () => {
  const onTick = () => {
    for (const untilMs = performance.now() + 12; performance.now() < untilMs; );
  };
  const game = bank('first').withRules({ onTick });
  const server = await closing(serve(game, { port: 0, maxBusyPercent: 60, log }));
  const first = await join(game, { url: server.url, dataChannel: false });
  await soon(() => server.readiness).toBe('full');
  expect((await fetch(`${server.url}/readyz`)).status).toBe(503);
  expect(await codeOf(join(game, { url: server.url }))).toBe('server-full');
  await first.leave();
  await soon(() => server.readiness).toBe('ready');
});

/** Only ever asked of the workers that this test's supervisor has started. */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
