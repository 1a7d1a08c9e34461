/** Redis and Valkey as operators have them: locked down, full, behind TLS, or failing over. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join as pathTo } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { inspect } from 'node:util';
import { Redis } from 'ioredis';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../harness/browser.js';
import { projectWith, refusalOf, started } from '../harness/command.js';
import { describeWith } from '../harness/needs.js';
import { pathWithRedisServer } from '../harness/redis-server.js';
import { closing, codeOf } from '../live/party.js';
import { bot, soon } from './bot.js';
import { startRedis, startServer } from './processes.js';
import tally from './tally.js';

const PASSWORD = 'correct-horse';
const ACL = '+@all -@dangerous +info ~tautline:*';

async function startAdministered() {
  const redis = await startRedis();
  const admin = new Redis(redis.url).on('error', () => {});
  onTestFinished(() => admin.disconnect());
  const addUser = async (rules) => {
    await admin.acl('SETUSER', 'game', 'reset', 'on', `>${PASSWORD}`, ...rules.split(' '));
    return redis.url.replace('//', `//game:${PASSWORD}@`);
  };
  return { ...redis, admin, addUser };
}

/** Each new connection goes to the `port` that it has at that moment. */
async function startProxy(port, listen = createServer) {
  const proxy = { port, sockets: [], sent: '', garbles: false };
  const server = listen((socket) => {
    const redis = connect(proxy.port, '127.0.0.1');
    proxy.sockets.push(socket);
    socket.setEncoding('latin1').on('data', (text) => {
      proxy.sent += text;
      redis.write(proxy.garbles ? text.replaceAll('evalsha', 'garbled') : text, 'latin1');
    });
    redis.pipe(socket);
    socket.on('error', () => {}).on('close', () => redis.destroy());
    redis.on('error', () => socket.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(proxy, { ownPort: server.address().port });
}

async function serveOn(redis) {
  const errors = [];
  const keep = ({ err }) => err && errors.push(err);
  const log = { info() {}, warn: keep, error: keep };
  const options = { port: 0, redis, leaseMs: 2000, drainMs: 0, log };
  return { url: (await closing(serve(tally, options))).url, errors };
}

const describeOn = (program, body) =>
  describe(program, () => {
    beforeEach(() => void vi.stubEnv('PATH', pathWithRedisServer(program, scratchFolder())));
    afterEach(() => vi.unstubAllEnvs());
    body();
  });

function connectionTests() {
  test('stops the start, with the cause, where it cannot work', async () => {
    const { url, port, admin, addUser } = await startAdministered();
    const refusal = (redis) => serveOn(redis).catch((error) => inspect(error, { depth: 9 }));
    const expectRefused = async (redis, cause) => {
      const text = await refusal(redis);
      expect(text).toContain(cause);
      expect(text).not.toMatch(/horse/);
    };
    await expectRefused(`${url}/16`, `Cannot use Redis at 127.0.0.1:${port}: It has no database`);
    await expectRefused(`${url}?db=16`, 'It has no database');
    expect(await admin.dbsize()).toBe(0);
    await expectRefused(`${url}/staging`, 'the database is not a number');
    await expectRefused(
      url.replace('//', '//game:wrong-horse@'),
      'password in the address is wrong',
    );
    await expectRefused(url.replace('//', '//game:1/horse@'), 'percent-encode');
    await expectRefused(url.replace('//', '//game:horse%ff@'), 'percent-encode');
    for (const rules of ['+@all -@scripting ~*', '+@all -evalsha ~*', '+@all ~other:*'])
      await expectRefused(await addUser(rules), `The user needs ${ACL}`);
    await admin.config('SET', 'maxmemory', 1);
    await expectRefused(url, 'It is full.');
    await admin.config('SET', 'maxmemory', 0);
    await admin.replicaof('127.0.0.1', (await startRedis()).port);
    await expectRefused(url, 'It is a replica');
  });

  test.for([
    ['is full', 'It is full.', (admin) => admin.config('SET', 'maxmemory', 1)],
    ['repeats a command in its error', 'ERR unknown command', (_, proxy) => (proxy.garbles = true)],
  ])('logs no token, room code or password when it %s', async ([, cause, fail]) => {
    const { port, admin, addUser } = await startAdministered();
    const proxy = await startProxy(port);
    const { url, errors } = await serveOn((await addUser(ACL)).replace(port, proxy.ownPort));
    const ann = await closing(join(tally, { url, create: { private: true } }));
    await soon(() => proxy.sent).toContain(ann.room);
    await fail(admin, proxy);
    await soon(() => errors.map(({ message }) => message).join()).toContain(cause);
    proxy.garbles = false;
    await admin.config('SET', 'maxmemory', 0);

    const secrets = [PASSWORD, ann.room, ...proxy.sent.match(/[\w-]{20,}/g)];
    const logged = inspect(errors, { depth: 9, maxStringLength: null, maxArrayLength: null });
    expect(secrets.filter((it) => logged.includes(it))).toEqual([]);
  });

  test('never goes on in database 0 when it loses its own', async () => {
    const { admin, addUser } = await startAdministered();
    const { url, errors } = await serveOn(`${await addUser(ACL)}/3`);
    await admin.acl('SETUSER', 'game', '-select');
    await admin.client('KILL', 'USER', 'game');
    const refusedSelects = async () => (await admin.acl('LOG'))[0]?.[1] ?? 0;
    await soon(refusedSelects).toBeGreaterThan(2);
    expect(await codeOf(join(tally, { url }))).toBe('unreachable');
    await soon(() => errors.length).toBeGreaterThan(0);

    await admin.acl('SETUSER', 'game', '+select');
    await soon(() => codeOf(closing(join(tally, { url })))).toBe('accepted');
    expect(await admin.dbsize()).toBe(0);
  });

  test('follows a failover that leaves the old primary up as a replica', async () => {
    const [old, next] = await Promise.all([startAdministered(), startAdministered()]);
    const proxy = await startProxy(old.port);
    const { url } = await serveOn(`redis://127.0.0.1:${proxy.ownPort}`);
    const ann = bot(await join(tally, { url }));
    proxy.port = next.port;
    await old.admin.replicaof('127.0.0.1', next.port);

    await soon(async () => (await next.admin.keys('*')).join()).toContain(ann.client.room);
    await soon(() => codeOf(closing(join(tally, { url, create: {} })))).toBe('accepted');
    await ann.expectNothingLost();
  });
}

describeWith(['redis', 'valkey', 'package', 'openssl'], 'the store', () => {
  describeOn('redis-server', connectionTests);

  describeOn('valkey-server', () => {
    connectionTests();

    test('carries a room through a hand-over and then a crash, for a user with the advised ACL', async () => {
      const { admin, addUser } = await startAdministered();
      expect(await admin.info('server')).toContain('server_name:valkey');
      const flags = ['--redis', `${await addUser(ACL)}/3`, '--lease-ms', 2000];
      const first = await startServer(flags);
      const ann = bot(await join(tally, { url: first.url }));
      const second = await startServer(flags);
      const bob = bot(await join(tally, { url: second.url, room: ann.client.room }));
      const expectMoves = async (moves) => {
        await soon(() => [ann.moves, bob.moves]).toEqual([moves, moves]);
        await Promise.all([ann.expectPlaying(), bob.expectPlaying()]);
      };
      const chimesOn = (server) => server.notes().filter(({ event }) => event === 'chime').length;
      // Until each has heard of the other.
      await soon(() => chimesOn(first)).toBeGreaterThan(chimesOn(first) + 10);

      first.child.kill('SIGTERM');
      expect(await first.exited).toBe(0);
      await expectMoves(['moved']);

      await startServer([...flags, '--port', new URL(first.url).port]);
      const { score } = ann.client.me;
      await soon(() => chimesOn(second)).toBeGreaterThan(chimesOn(second) + 20);
      second.child.kill('SIGKILL');
      await expectMoves(['moved', 'went back']);
      expect(ann.client.me.score).toBeGreaterThan(score);
      expect(await admin.acl('LOG')).toEqual([]);
    });
  });

  test('that cannot work stops all workers with one line', async () => {
    const { url, port } = await startRedis();
    expect(
      await refusalOf(projectWith(), `serve corridor.ts --workers 3 --redis ${url}/16`),
    ).toMatch(`error: Cannot use Redis at 127.0.0.1:${port}: It has no database`);
  });

  test('is left no room by a process that stops with TAUTLINE_PARK=off', async () => {
    const flags = ['--redis', (await startRedis()).url, '--drain-ms', 0];
    const server = await startServer(flags, { env: { TAUTLINE_PARK: 'off' } });
    const ann = bot(await join(tally, { url: server.url }));
    server.child.kill('SIGTERM');
    await soon(() => ann.closed).toBe('server-closed');
    await soon(() => server.notes().filter(({ event }) => event === 'leave')).toHaveLength(1);
  });

  test('is told the name in a rediss:// address, and must have a certificate for it', async () => {
    const cwd = projectWith();
    const request =
      'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=DNS:localhost';
    execFileSync('openssl', request.split(' '), { cwd, stdio: 'ignore' });
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(pathTo(cwd, name)));
    const proxy = await startProxy((await startRedis()).port, (onSocket) =>
      createTlsServer({ key, cert }, onSocket),
    );
    const env = { NODE_EXTRA_CA_CERTS: 'cert.pem' };
    await started(cwd, `relay --redis rediss://localhost:${proxy.ownPort}`, env);
    expect(proxy.sockets.map(({ servername }) => servername)).toEqual(['localhost']);
    expect(await refusalOf(cwd, `relay --redis rediss://127.0.0.1:${proxy.ownPort}`, env)).toMatch(
      /does not match certificate/,
    );
  });
});
