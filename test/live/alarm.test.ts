import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { JobQueue } from '../../netcode/jobs/job-queue.js';
import { startWorker } from '../../netcode/jobs/start-worker.js';
import { nodeAlarm } from '../../netcode/server/node-alarm.js';

test("a server's worker that has work waiting goes on in the next turn of the loop, with no timeout", async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const { worker, stop } = startWorker({ alarm: nodeAlarm() });
  onTestFinished(stop);
  const ran = [];
  new JobQueue(worker).doAt(0, () => ran.push('overdue'));
  await nextTurn();
  expect(ran).toEqual(['overdue']);
});
