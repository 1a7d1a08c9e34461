/** What the two kinds of server share: the process of bots, and the measuring. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const WARM_UP_MS = 4000;

/** Resolves once every bot is on a DataChannel, to the way to end them. `answer` gets any other message. */
export async function startBots(file, settings, answer) {
  const bots = fork(new URL(file, import.meta.url), [JSON.stringify(settings)]);
  const ready = new Promise((resolve) =>
    bots.on('message', (message) => (message === 'ready' ? resolve() : answer(message, bots))),
  );
  const died = once(bots, 'exit', { signal: AbortSignal.timeout(60_000) }).then(() =>
    Promise.reject(new Error('The bots have gone.')),
  );
  await Promise.race([ready, died]);
  await sleep(WARM_UP_MS);
  return () => bots.disconnect();
}

/** In a bots' process. `exit` would wait for node-datachannel's threads. */
export function settingsOfBots() {
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  return JSON.parse(process.argv[2]);
}

/** This process's cost, with all its threads. `totals` gives the packets and bytes so far. */
export async function measure({ players, seconds }, totals) {
  const [cpuBefore, before, startedMs] = [process.cpuUsage(), totals(), performance.now()];
  await sleep(1000 * seconds);
  const [{ user, system }, after] = [process.cpuUsage(cpuBefore), totals()];
  const elapsedMs = performance.now() - startedMs;
  const grown = (name) => after[name] - before[name];
  return {
    cpuPercent: (user + system) / elapsedMs / 10,
    memoryMB: process.memoryUsage.rss() / 1e6,
    upHz: (1000 * grown('packetsReceived')) / elapsedMs / players,
    upBytes: grown('bytesReceived') / grown('packetsReceived'),
    downHz: (1000 * grown('packetsSent')) / elapsedMs / players,
    downBytes: grown('bytesSent') / grown('packetsSent'),
  };
}

/** Calls each of `tasks` that often, in groups with phases of their own, as rooms have. */
export function repeat(tasks, hz, groupSize) {
  for (let first = 0; first < tasks.length; first += groupSize) {
    const group = tasks.slice(first, first + groupSize);
    let dueMs = performance.now() + (Math.random() * 1000) / hz;
    const run = () => {
      for (; dueMs <= performance.now(); dueMs += 1000 / hz) for (const task of group) task();
      setTimeout(run, Math.ceil(dueMs - performance.now())).unref();
    };
    run();
  }
}
