/** Redis and servers as real processes, on loopback. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../harness/browser.js';
import { freePort, root } from '../harness/machine.js';
import { soon } from './bot.js';

function start(command, args, env) {
  const child = spawn(command, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const lines = [];
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  const exited = once(child, 'exit').then(([code]) => code);
  onTestFinished(() => child.kill('SIGKILL'));
  return { child, lines, exited };
}

/** It keeps nothing on disk, so it comes back empty. */
export async function startRedis(port) {
  const chosen = port ?? (await freePort());
  const args = ['--port', chosen, '--bind', '127.0.0.1', '--save', '', '--dir', scratchFolder()];
  const redis = start('redis-server', args);
  await soon(() => redis.lines.join()).toContain('Ready to accept');
  return { ...redis, port: chosen, url: `redis://127.0.0.1:${chosen}` };
}

/** With keys as an earlier version of the server left them. */
export async function fillRedis({ url }, { strings, sets, sortedSets = {}, hashes }) {
  const store = new Redis(url);
  await store.mset(strings);
  for (const [key, members] of Object.entries(sets)) await store.sadd(key, members);
  for (const [key, scored] of Object.entries(sortedSets)) await store.zadd(key, ...scored);
  for (const [key, fields] of Object.entries(hashes)) {
    for (const [name, value] of Object.entries(fields))
      await store.hset(key, name, Buffer.from(value, 'base64'));
  }
  store.disconnect();
}

export async function startServer(
  flags,
  { env, command = ['serve', 'test/moving/tally.ts'], listeners = 1 } = {},
) {
  const args = [join(root, 'dist/netcode/command/command.js'), ...command, '--port', 0, ...flags];
  const server = start(process.execPath, args, { TALLY_NOTES: '1', ...env });
  const notes = () => server.lines.map((line) => JSON.parse(line));
  const listening = () => notes().filter(({ url }) => url);
  await soon(() => listening().length).toBe(listeners);
  const said = (message) => notes().filter(({ msg }) => msg === message);
  return { ...server, notes, said, listening, url: listening()[0].url };
}
