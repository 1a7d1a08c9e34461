/**
 * `npm test`. Does everything that needs the registry first, then runs vitest inside a network
 * namespace of its own where it can, so that no test can send a packet off this machine.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseCLI } from 'vitest/node';
import { installFromGit, installPacked } from './install.js';
import { root } from './machine.js';
import { pathWithRedisServer } from './redis-server.js';
import { installPrograms, isolated } from './setup.js';

const GIT_TEST = 'test/package/tutorial.test.ts';

const scratch = mkdtempSync(join(tmpdir(), 'tautline-'));
try {
  try {
    installPrograms();
  } catch (error) {
    console.error(`Set-up failed, so the suites that need it will say so: ${error.message}`);
  }
  const { REDIS_SERVER } = process.env;
  if (REDIS_SERVER) process.env.PATH = pathWithRedisServer(REDIS_SERVER, scratch);
  process.env.TAUTLINE_INSTALLED_IN = installPacked(join(scratch, 'packed'));
  // This one is slow, because npm installs all that the build needs.
  const { filter } = parseCLI(['vitest', 'run', ...process.argv.slice(2)]);
  if (filter.length === 0 || filter.some((part) => GIT_TEST.includes(part))) {
    process.env.TAUTLINE_INSTALLED_FROM_GIT_IN = installFromGit(join(scratch, 'from-git'));
  }
  const vitest = [process.execPath, join(root, 'node_modules/vitest/vitest.mjs'), 'run'];
  const [command, ...args] = isolated([...vitest, ...process.argv.slice(2)]);
  // Ctrl-C reaches vitest too; this process outlives it, to clean up.
  process.on('SIGINT', () => {});
  const [status] = await once(spawn(command, args, { cwd: root, stdio: 'inherit' }), 'exit');
  process.exitCode = status ?? 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
