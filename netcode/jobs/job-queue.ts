/** Runs one owner's jobs one at a time, in order. */
import type { Job, Reservation } from './job.js';
import type { JobWorker } from './job-worker.js';

export class JobQueue {
  private jobs: (Job | Reservation)[] = [];
  private next = 0;

  constructor(private readonly worker: JobWorker) {}

  /**
   * The first pusher runs the queue, here and now. If another queue is running, or the push is
   * `pushOnly`, the queue waits its turn in the global queue instead.
   */
  doAsync(job: Job, { pushOnly = false }: { readonly pushOnly?: boolean } = {}): void {
    this.push(job, pushOnly);
  }

  doTimer(delayMs: number, job: Job): Reservation {
    return this.doAt(this.worker.clock() + delayMs, job);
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
    if (this.jobs.push(job) === 1) this.worker.start(this, pushOnly);
  }

  /** @internal Runs one job, and says whether more are waiting. */
  step(nowMs: number, onError: (error: unknown) => void): boolean {
    const next = this.jobs[this.next++] as Job | Reservation;
    try {
      const job = typeof next === 'number' ? this.worker.timer.claim(next, nowMs) : next;
      job?.(nowMs);
    } catch (error) {
      onError(error);
    }
    if (2 * this.next >= this.jobs.length) {
      this.jobs = this.jobs.slice(this.next);
      this.next = 0;
    }
    return this.jobs.length > 0;
  }
}
