/** Runs one owner's jobs one at a time, in order. */
import type { Job, Reservation } from './job.js';
import type { JobWorker } from './job-worker.js';

/** The places of jobs that have run are used again, and past this many they are given back. */
const MAX_SPENT_PLACES = 4096;

export class JobQueue {
  private jobs: (Job | Reservation)[] = [];
  private next = 0;
  private end = 0;

  constructor(private readonly worker: JobWorker) {}

  /**
   * The first pusher runs the queue, here and now. If another queue is running, or the push is
   * `pushOnly`, the queue waits its turn in the global queue instead.
   */
  doAsync(job: Job, { pushOnly = false }: { readonly pushOnly?: boolean } = {}): void {
    this.push(job, pushOnly);
  }

  doTimer(delayMs: number, job: Job): Reservation {
    return this.worker.reserve(this.worker.clock() + delayMs, this, job);
  }

  /** For work on a schedule: a deadline, unlike a delay, does not drift. */
  doAt(dueMs: number, job: Job): Reservation {
    return this.worker.reserve(dueMs, this, job);
  }

  /** Repeats without drift, until cancelled. Turns that were missed altogether are not made up. */
  doEvery(intervalMs: number, job: Job): Reservation {
    return this.worker.reserve(this.worker.clock() + intervalMs, this, job, intervalMs);
  }

  cancel(reservation: Reservation): boolean {
    return this.worker.timer.cancel(reservation);
  }

  /** @internal */
  push(job: Job | Reservation, pushOnly: boolean): void {
    this.jobs[this.end++] = job;
    if (this.end === 1) this.worker.start(this, pushOnly);
  }

  /** @internal Runs one job, and says whether more are waiting. */
  step(nowMs: number, onError: (error: unknown) => void): boolean {
    const next = this.jobs[this.next] as Job | Reservation;
    this.jobs[this.next++] = 0;
    try {
      const job = typeof next === 'number' ? this.worker.timer.claim(next, nowMs) : next;
      job?.(nowMs);
    } catch (error) {
      onError(error);
    }
    if (this.next > MAX_SPENT_PLACES && 2 * this.next >= this.end) {
      this.jobs = this.jobs.slice(this.next, this.end);
      this.end -= this.next;
      this.next = 0;
    } else if (this.next === this.end) {
      this.next = this.end = 0;
    }
    return this.end > 0;
  }
}
