/** The worker loop: due jobs, then the global queue, within a time budget. */
import type { Job, JobQueue } from './job-queue.js';
import { JobTimer, type Reservation } from './job-timer.js';

export interface JobWorkerOptions {
  /** Milliseconds, real or virtual. */
  readonly clock: () => number;
  /** How long jobs may run before network input gets its turn. Default 4. */
  readonly budgetMs?: number;
  /** A job threw; the others go on. It must not throw itself. Default `console.error`. */
  readonly onError?: (error: unknown) => void;
  /** `nextRunMs` may have come closer. */
  readonly onWork?: () => void;
}

export class JobWorker {
  readonly timer = new JobTimer();
  readonly clock: () => number;
  private readonly globalQueue: JobQueue[] = [];
  private readonly budgetMs: number;
  private readonly onError: (error: unknown) => void;
  private readonly onWork: (() => void) | undefined;
  private running = false;

  constructor({ clock, budgetMs = 4, onError = console.error, onWork }: JobWorkerOptions) {
    this.clock = clock;
    this.budgetMs = budgetMs;
    this.onError = onError;
    this.onWork = onWork;
  }

  /** When `run` next has work; Infinity while there is none. */
  get nextRunMs(): number {
    return this.globalQueue.length > 0 ? Number.NEGATIVE_INFINITY : this.timer.nextDueMs;
  }

  run(): void {
    const startMs = this.clock();
    this.timer.distribute(startMs);
    const deadlineMs = startMs + this.budgetMs;
    for (let queue = this.globalQueue.shift(); queue; queue = this.globalQueue.shift()) {
      this.drain(queue, deadlineMs);
      if (this.clock() >= deadlineMs) break;
    }
  }

  /** For a queue that has just got its first job. */
  start(queue: JobQueue, pushOnly: boolean): void {
    if (this.running || pushOnly) this.globalQueue.push(queue);
    else this.drain(queue, this.clock() + this.budgetMs);
    this.onWork?.();
  }

  reserve(dueMs: number, queue: JobQueue, job: Job): Reservation {
    const reservation = this.timer.reserve(dueMs, queue, job);
    this.onWork?.();
    return reservation;
  }

  /** A queue that outlasts the budget goes to the back, so that it cannot starve the others. */
  private drain(queue: JobQueue, deadlineMs: number): void {
    this.running = true;
    let hasMore: boolean;
    do hasMore = queue.step(this.clock(), this.onError);
    while (hasMore && this.clock() < deadlineMs);
    this.running = false;
    if (hasMore) this.globalQueue.push(queue);
  }
}
