/** Runs a worker on the real clock. It sleeps until its next job is due. */
import { JobWorker, type JobWorkerOptions } from './job-worker.js';

/** A longer delay overflows `setTimeout`, which then fires at once. */
const MAX_SLEEP_MS = 2 ** 31 - 1;

export interface RunningWorker {
  readonly worker: JobWorker;
  stop(): void;
}

export function startWorker(
  options: Pick<JobWorkerOptions, 'budgetMs' | 'onError'> = {},
): RunningWorker {
  let timeout: ReturnType<typeof setTimeout> | undefined;
  let wakeAtMs = Number.POSITIVE_INFINITY;

  const sleep = (): void => {
    if (worker.nextRunMs >= wakeAtMs) return;
    clearTimeout(timeout);
    wakeAtMs = worker.nextRunMs;
    const sleepMs = Math.ceil(wakeAtMs - performance.now());
    timeout = setTimeout(wake, Math.max(0, Math.min(MAX_SLEEP_MS, sleepMs)));
  };
  let stopped = false;
  const wake = (): void => {
    worker.run();
    if (stopped) return;
    wakeAtMs = Number.POSITIVE_INFINITY;
    sleep();
  };
  const worker = new JobWorker({ ...options, clock: () => performance.now(), onWork: sleep });

  return {
    worker,
    stop(): void {
      stopped = true;
      wakeAtMs = Number.NEGATIVE_INFINITY;
      clearTimeout(timeout);
    },
  };
}
