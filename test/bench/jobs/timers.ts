/** Schedules a million timers over a second, cancels half, and fires the rest, on the real clock. */
import assert from 'node:assert/strict';
import { JobQueue, startWorker } from 'tautline/jobs';
import { asCell } from '../cells.js';

const COUNT = 1_000_000;

const CONTENDERS = {
  setTimeout: () => ({ set: (delayMs, job) => setTimeout(job, delayMs), cancel: clearTimeout }),
  tautline() {
    const queue = new JobQueue(startWorker().worker);
    return { set: (delayMs, job) => queue.doTimer(delayMs, job), cancel: (id) => queue.cancel(id) };
  },
};

function memory() {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

await asCell(async ({ contender, measure }) => {
  const { set, cancel } = CONTENDERS[contender]();
  // The caller's own array of handles is the same for both, and is not counted.
  const handles = Array.from({ length: COUNT }, () => 0.5);
  const { promise, resolve } = withResolvers();
  let fired = 0;
  const job = () => ++fired === COUNT / 2 && resolve();
  const memoryBefore = memory();
  const cpuBefore = cpuMs();

  for (let i = 0; i < COUNT; i++) handles[i] = set(1 + ((i * 7919) % 997), job);
  // A collection would count as CPU, so memory has a run of its own.
  const bytesPerTimer = measure === 'memory' && (memory() - memoryBefore) / COUNT;
  for (let i = 0; i < COUNT; i += 2) cancel(handles[i]);
  await promise;
  const usedMs = cpuMs() - cpuBefore;

  await new Promise((done) => setTimeout(done, 50));
  assert.equal(fired, COUNT / 2);
  return measure === 'memory' ? { bytesPerTimer } : { cpuMs: usedMs };
});

function withResolvers() {
  let resolve;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
