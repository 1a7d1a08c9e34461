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
  /** Minus infinity while awake or stopped, when no new work needs a wake-up. */
  let wakeAtMs = Number.POSITIVE_INFINITY;
  let stopped = false;

  const wakeBy = (atMs: number): void => {
    if (atMs >= wakeAtMs) return;
    clearTimeout(timeout);
    wakeAtMs = atMs;
    const sleepMs = Math.ceil(atMs - clock());
    timeout = setTimeout(wake, Math.max(0, Math.min(MAX_SLEEP_MS, sleepMs)));
  };
  const wake = (): void => {
    wakeAtMs = Number.NEGATIVE_INFINITY;
    worker.run();
    if (stopped) return;
    wakeAtMs = Number.POSITIVE_INFINITY;
    wakeBy(worker.nextRunMs);
  };
  // In Node the global is a getter, which costs as much as the reading.
  const clock = performance.now.bind(performance);
  const worker = new JobWorker({ ...options, clock, onWork: wakeBy });

  return {
    worker,
    stop(): void {
      stopped = true;
      wakeAtMs = Number.NEGATIVE_INFINITY;
      clearTimeout(timeout);
    },
  };
}
