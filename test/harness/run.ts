/**
 * `npm test`. Does everything that needs the registry first, then runs vitest inside a network
 * namespace of its own where it can, so that no test can send a packet off this machine.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from './machine.js';
import { installPrograms, isolated, run } from './setup.js';

/** What a user gets: the packed package, installed in an empty project. Packing builds it. */
function installPackage(project) {
  run('npm', ['pack', '--silent', '--pack-destination', project]);
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run('npm', ['install', '--silent', '--prefer-offline', `./${tarball}`], project);
}

const project = mkdtempSync(join(tmpdir(), 'tautline-'));
try {
  try {
    installPrograms();
  } catch (error) {
    console.error(`Set-up failed, so the suites that need it will say so: ${error.message}`);
  }
  installPackage(project);
  process.env.TAUTLINE_INSTALLED_IN = project;
  const vitest = [process.execPath, join(root, 'node_modules/vitest/vitest.mjs'), 'run'];
  const [command, ...args] = isolated([...vitest, ...process.argv.slice(2)]);
  // Ctrl-C reaches vitest too; this process outlives it, to clean up.
  process.on('SIGINT', () => {});
  const [status] = await once(spawn(command, args, { cwd: root, stdio: 'inherit' }), 'exit');
  process.exitCode = status ?? 1;
} finally {
  rmSync(project, { recursive: true, force: true });
}
