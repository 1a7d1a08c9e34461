/** Runs a worker on the real clock. It sleeps until its next job is due. */
import { JobWorker, type JobWorkerOptions } from './job-worker.js';

/** A longer delay overflows `setTimeout`, which then fires at once. */
const MAX_SLEEP_MS = 2 ** 31 - 1;

export interface RunningWorker {
  readonly worker: JobWorker;
  stop(): void;
}

/** One timer. Setting it again replaces the last time, and it may ring when nothing is due. */
export interface Alarm {
  set(delayMs: number, ring: () => void): void;
  stop(): void;
}

export function timeoutAlarm(): Alarm {
  let timeout: ReturnType<typeof setTimeout> | undefined;
  return {
    set(delayMs, ring) {
      clearTimeout(timeout);
      timeout = setTimeout(ring, delayMs);
    },
    stop: () => clearTimeout(timeout),
  };
}

export function startWorker({
  alarm = timeoutAlarm(),
  ...options
}: Pick<JobWorkerOptions, 'budgetMs' | 'onError'> & {
  readonly alarm?: Alarm;
} = {}): RunningWorker {
  /** Minus infinity while awake or stopped, when no new work needs a wake-up. */
  let wakeAtMs = Number.POSITIVE_INFINITY;
  let stopped = false;

  const wakeBy = (atMs: number): void => {
    if (atMs >= wakeAtMs) return;
    wakeAtMs = atMs;
    const sleepMs = Math.ceil(atMs - clock());
    alarm.set(Math.max(0, Math.min(MAX_SLEEP_MS, sleepMs)), wake);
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
      alarm.stop();
    },
  };
}
