/** Runs cells side by side: Chromium in one namespace, and a server for each cell in another. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import serveStatic from 'serve-static';
import { bundlePage, launchChromium } from '../../harness/browser.js';
import { NEAR_ADDRESS, startFarHost } from '../../harness/far-host.js';
import { percentile } from '../cells.js';
import { sharedNow } from './clock.js';
import { blackoutsOf, burstsOf, CONDITIONS } from './conditions.js';
import { spanFrom } from './figures.js';

const CONNECT_MS = 30_000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const SERVER = here('../node_modules/.cache/transport-server.mjs');
const BROWSER_ENTRIES = { 'tautline/transport': here('../../../dist/transport/browser.js') };

/** From the exchange with the shortest round trip. */
async function clockOffsetOf(page) {
  const samples = [];
  for (let i = 0; i < 30; i++) {
    const askedMs = sharedNow();
    const pageMs = await page.evaluate('performance.now()');
    const tripMs = sharedNow() - askedMs;
    samples.push({ tripMs, offsetMs: askedMs + tripMs / 2 - pageMs });
  }
  return samples.sort((a, b) => a.tripMs - b.tripMs)[0].offsetMs;
}

function failAfter(ms, what) {
  return sleep(ms, undefined, { ref: false }).then(() => {
    throw new Error(`${what} in ${ms / 1000} s.`);
  });
}

export async function startRealLinks() {
  const bundling = { bundle: true, format: 'esm', platform: 'node', packages: 'external' };
  await build({ ...bundling, entryPoints: [here('server-process.ts')], outfile: SERVER });
  const files = serveStatic(await bundlePage(here('page.ts'), BROWSER_ENTRIES));
  const far = await startFarHost({ rttMs: 0 });
  const pages = createServer((request, response) => files(request, response, () => response.end()));
  await once(pages.listen(0, NEAR_ADDRESS), 'listening');
  const origin = `http://${NEAR_ADDRESS}:${pages.address().port}`;
  const browser = await launchChromium(far.enter);
  let batches = 0;

  async function measure(cells, seconds, page) {
    const fromEach = () =>
      Promise.all(cells.map(async ({ server }) => (await once(server, 'message'))[0]));
    const shape = (networkOf) =>
      far.shape(Object.fromEntries(cells.map((cell) => [cell.host, networkOf(cell)])));

    // Handshakes run with the cell's delay but none of its faults.
    const [addresses] = await Promise.all([
      fromEach(),
      shape(({ network }) => ({ rttMs: network.rttMs })),
      page.goto(origin),
    ]);
    const clients = cells.map(({ contender, hasDownload }, i) => ({
      contender,
      url: addresses[i].url,
      downloadUrl: hasDownload && addresses[i].downloadUrl,
    }));
    await Promise.race([
      Promise.all([fromEach(), page.evaluate((all) => window.connectAll(all), clients)]),
      failAfter(CONNECT_MS, 'Not every client connected'),
    ]);

    const offsetMs = await clockOffsetOf(page);
    const span = spanFrom(sharedNow() + 100, seconds);
    for (const cell of cells) cell.blackouts = blackoutsOf(cell, span.measured);
    await shape((cell) => ({
      ...cell.network,
      blackouts: [...cell.blackouts, ...burstsOf(cell, span)],
    }));
    for (const { server } of cells) server.send(span);
    const [serverLogs, clientLogs] = await Promise.all([
      fromEach(),
      page.evaluate((args) => window.runAll(...args), [span, offsetMs]).then(JSON.parse),
    ]);
    const { bytes, lateP99Ms } = await far.shape({});
    return cells.map(({ condition, contender, blackouts, host }, i) => ({
      condition,
      contender,
      span,
      blackouts,
      bytes: bytes[host],
      server: serverLogs[i],
      client: clientLogs[i],
      lateMs: Math.max(
        lateP99Ms,
        ...[serverLogs, clientLogs].map((logs) => percentile(logs[i].lateMs, 0.99)),
      ),
    }));
  }

  return {
    label: `Chromium ${browser.version()} and Node, between two network namespaces`,

    async run(batch, seconds) {
      // Fresh addresses, so that the last batch's stragglers are not counted in this one.
      const first = (batches++ % 2) * 100;
      const cells = batch.map((cell, i) => {
        const { contender } = cell;
        const { snapshots } = CONDITIONS[cell.condition];
        const host = far.addAddress(first + i);
        const settings = JSON.stringify({ contender, host, origin, snapshots });
        const server = fork(SERVER, [settings], { execArgv: [] });
        return { ...cell, ...CONDITIONS[cell.condition], host, server };
      });
      const page = await browser.newPage();
      try {
        const limitMs = 2 * CONNECT_MS + 1000 * seconds;
        return await Promise.race([
          measure(cells, seconds, page),
          failAfter(limitMs, 'The cells did not finish'),
        ]);
      } finally {
        await page.close();
        for (const { server } of cells) server.kill('SIGKILL');
      }
    },

    async stop() {
      await browser.close();
      pages.close().closeAllConnections();
      await far.stop();
    },
  };
}
