import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../harness/machine.js';

/** For as long as this process runs. */
export async function startRedis() {
  const port = String(await freePort());
  const args = ['--port', port, '--bind', '127.0.0.1', '--save', '', '--dir', tmpdir()];
  const redis = spawn('redis-server', args);
  process.on('exit', () => redis.kill());
  await sleep(500);
  return { port, url: `redis://127.0.0.1:${port}` };
}
