/** Runs one owner's jobs one at a time, in order. */
import type { Reservation } from './job-timer.js';
import type { JobWorker } from './job-worker.js';

export type Job = (nowMs: number) => void;

export class JobQueue {
  private jobs: Job[] = [];
  private next = 0;

  constructor(private readonly worker: JobWorker) {}

  /**
   * The first pusher runs the queue, here and now. If another queue is running, or the push is
   * `pushOnly`, the queue waits its turn in the global queue instead.
   */
  doAsync(job: Job, { pushOnly = false }: { readonly pushOnly?: boolean } = {}): void {
    const wasIdle = this.jobs.length === 0;
    this.jobs.push(job);
    if (wasIdle) this.worker.start(this, pushOnly);
  }

  doTimer(delayMs: number, job: Job): Reservation {
    return this.doAt(this.worker.clock() + delayMs, job);
  }

  /** For work on a schedule: a deadline, unlike a delay, does not drift. */
  doAt(dueMs: number, job: Job): Reservation {
    return this.worker.reserve(dueMs, this, job);
  }

  /** For the worker: runs one job, and says whether more are waiting. */
  step(nowMs: number, onError: (error: unknown) => void): boolean {
    try {
      (this.jobs[this.next++] as Job)(nowMs);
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
