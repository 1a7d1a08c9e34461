/** Runs the installed `tautline` command. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from './browser.js';
import { root } from './machine.js';

/** A folder with the corridor's game and these files. */
export function projectWith(files = {}, folder = scratchFolder()) {
  copyFileSync(join(root, 'test/examples/corridor.ts'), join(folder, 'corridor.ts'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof text === 'string' ? text : JSON.stringify(text));
  }
  return folder;
}

function run(cwd, args, env) {
  const command = join(process.env.TAUTLINE_INSTALLED_IN, 'node_modules/.bin/tautline');
  // A process group of its own, so that its workers end with it.
  const child = spawn(command, args.split(' '), {
    cwd,
    env: { ...process.env, TAUTLINE_PORT: '0', ...env },
    detached: true,
  });
  const it = { child, logs: [], errors: [], status: undefined };
  createInterface(child.stdout).on('line', (line) => it.logs.push(JSON.parse(line)));
  createInterface(child.stderr).on('line', (line) => it.errors.push(line));
  it.closed = once(child, 'close').then(([code, signal]) => (it.status = code ?? signal));
  onTestFinished(() => it.status === undefined && process.kill(-child.pid, 'SIGKILL'));
  return it;
}

const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 20 });

/** Resolves once every worker listens. */
export async function started(cwd, args, env = {}) {
  const it = run(cwd, args, env);
  const workers = Number(/--workers (\d+)/.exec(args)?.[1] ?? env.TAUTLINE_WORKERS ?? 1);
  const listening = () => it.logs.filter(({ url }) => url);
  await eventually(() => listening().length >= workers || it.status !== undefined).toBe(true);
  expect([it.status, it.errors]).toEqual([undefined, []]);
  return Object.assign(it, listening()[0]);
}

/** Expects exit code 1 and no log, and gives the one line that was printed. */
export async function refusalOf(cwd, args, env) {
  const it = run(cwd, args, env);
  await eventually(() => it.status !== undefined || it.logs.length > 0).toBe(true);
  expect([it.status, it.logs, it.errors]).toEqual([1, [], [expect.any(String)]]);
  return it.errors[0];
}
