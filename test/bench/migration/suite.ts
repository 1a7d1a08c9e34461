import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { relay } from 'tautline/server';
import { bundlePage } from '../../harness/browser.js';
import { NEAR_ADDRESS, startFarHost } from '../../harness/far-host.js';
import { onPath } from '../../harness/machine.js';
import { threePages } from '../../moving/pages.js';
import { percentile, printCells, report, runCells } from '../cells.js';
import { CROWD, crowdFollowing } from './crowd.js';

const RTT_MS = 60;

/** The pages are a round trip away from the relay. The last of them is the one that is watched. */
async function hostsGoing(repeats) {
  const far = await startFarHost({ rttMs: RTT_MS });
  const page = await bundlePage(fileURLToPath(new URL('../../moving/page.ts', import.meta.url)));
  const server = await relay({ port: 0, host: NEAR_ADDRESS, page });
  const runs = [];
  while (runs.length < repeats) {
    const { pages, killSecond, close } = await threePages(server.url, far.enter);
    for (const [count, go] of [() => pages[0].close(), killSecond].entries()) {
      await sleep(2000 + 500 * Math.random());
      await go();
      await pages[2].waitForFunction(`moves.length > ${count}`);
    }
    runs.push(await pages[2].evaluate('moves'));
    await close();
  }
  await server.close();
  await far.stop();
  const summary = (move) => {
    const all = (figure) => runs.map((moves) => moves[move][figure]);
    return {
      pauseMs: percentile(all('pauseMs'), 0.5),
      longestPauseMs: percentile(all('pauseMs'), 1),
      mostLostMs: percentile(all('lostMs'), 1),
    };
  };
  return { closed: summary(0), killed: summary(1) };
}

export async function migrationSuite({ quick, hasNamespaces }) {
  const cell = (entities, checkpointMs) => [
    new URL('cost.ts', import.meta.url),
    { entities, checkpointMs },
  ];
  const costs = await runCells(
    { without: cell(100_000), small: cell(10_000, 500), large: cell(100_000, 500) },
    quick ? 1 : 3,
  );
  printCells(costs);
  const load = [new URL('redis-load.ts', import.meta.url), { seconds: quick ? 3 : 10 }];
  const takeOver = [new URL('take-over.ts', import.meta.url), { entities: 100_000 }];
  const redis = onPath('redis-server')
    ? { ...(await runCells({ redis: load }, 1)), ...(await runCells({ takeOver }, quick ? 1 : 3)) }
    : {};
  for (const [name, figures] of Object.entries(redis)) printCells({ [name]: figures });
  const ratios = {
    costAtTenTimesTheWorld: [costs.large.microsPerTick / costs.small.microsPerTick],
    ...(redis.takeOver && {
      takeOverGapVsAtOnce: [redis.takeOver.longestGapMs / costs.large.openMs],
    }),
  };
  if (!hasNamespaces) {
    console.log('The pauses need Linux network namespaces, and are left out.');
    return report(ratios, { ...costs, ...redis });
  }
  const { closed, killed } = await hostsGoing(quick ? 1 : 5);
  printCells({ closed, killed });
  const crowd = await crowdFollowing(quick ? 1 : 5);
  printCells({ crowd });
  return report(
    {
      ...ratios,
      closedPauseMs: [closed.longestPauseMs, { atMost: 1000 }],
      killedPauseMs: [killed.longestPauseMs, { atMost: 5000 }],
      killedLostMs: [killed.mostLostMs, { atMost: 1000 }],
      crowdJoined: [crowd.fewestJoined, { atLeast: CROWD }],
      crowdBack: [crowd.fewestBack, { atLeast: CROWD }],
      crowdPauseMs: [crowd.longestBackMs, { atMost: 3000 }],
    },
    { ...costs, ...redis, hostClosed: closed, hostKilled: killed, crowd },
  );
}
