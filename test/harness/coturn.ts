import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from './browser.js';

export const TURN_SECRET = 'only for this test';

/** On port 3478 of that address. */
export function startCoturn(address, ...more) {
  const files = scratchFolder();
  const settings = [
    ...'-n --no-cli --no-tls --no-dtls --no-stdout-log --simple-log'.split(' '),
    ...['--use-auth-secret', `--static-auth-secret=${TURN_SECRET}`, '--realm=test'],
    ...[`--listening-ip=${address}`, `--relay-ip=${address}`],
    ...['pidfile', 'log-file', 'userdb'].map((name) => `--${name}=${join(files, name)}`),
  ];
  return spawn('turnserver', [...settings, ...more], { stdio: 'ignore' });
}
