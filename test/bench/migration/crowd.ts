/** A crowd of Node guests follows one Chromium host to another. All are a round trip away from the relay. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { relay } from 'tautline/server';
import { bundlePage, launchChromium, openPage } from '../../harness/browser.js';
import { NEAR_ADDRESS, startFarHost } from '../../harness/far-host.js';
import { percentile } from '../cells.js';

export const CROWD = 60;
const RTT_MS = 100;
const SETTLE_MS = 5000;

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

async function changeHost(url, enter) {
  const browser = await launchChromium(enter);
  async function seat(query) {
    const page = await openPage(browser, `${url}/${query}`);
    await page.waitForFunction('window.client');
    return page;
  }
  const first = await seat('');
  const room = await first.evaluate('client.room');
  await seat(`?room=${room}`);

  const script = [process.execPath, ...process.execArgv, beside('crowd-guests.ts')];
  const [command, ...args] = [...enter, ...script, url, room, CROWD];
  const guests = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: guests.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => JSON.parse((await lines.next()).value);
  const { joined, joinMs } = await nextLine();
  await sleep(SETTLE_MS);
  const leftAtMs = await first.evaluate('client.leave(), Date.now()');
  const { back, atMs } = await nextLine();
  guests.stdin.end();
  await Promise.all([once(guests, 'exit'), browser.close()]);
  return { joined, joinMs, back, backMs: atMs - leftAtMs };
}

export async function crowdFollowing(repeats) {
  const far = await startFarHost({ rttMs: RTT_MS });
  const page = await bundlePage(beside('../../moving/crowd-page.ts'));
  const server = await relay({ port: 0, host: NEAR_ADDRESS, page, maxBusyPercent: 100 });
  const runs = [];
  while (runs.length < repeats) runs.push(await changeHost(server.url, far.enter));
  await server.close();
  await far.stop();
  const all = (figure) => runs.map((run) => run[figure]);
  return {
    fewestJoined: Math.min(...all('joined')),
    joinMs: percentile(all('joinMs'), 0.5),
    fewestBack: Math.min(...all('back')),
    backMs: percentile(all('backMs'), 0.5),
    longestBackMs: Math.max(...all('backMs')),
  };
}
