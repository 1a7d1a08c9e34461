/** The worker loop: due jobs, then the global queue, within a time budget. */
import type { Job, Queue, Reservation } from './job.js';
import { JobTimer } from './job-timer.js';

/** A queue that still has jobs after this share of the budget goes to the back of the line. */
const TURN_SHARE = 0.25;

export interface JobWorkerOptions {
  /** Milliseconds, real or virtual. */
  readonly clock: () => number;
  /** How long jobs may run before network input gets its turn. Default 4. */
  readonly budgetMs?: number;
  /** A job threw; the others go on. It must not throw itself. Default `console.error`. */
  readonly onError?: (error: unknown) => void;
  /** `run` has new work at that time, for a driver that sleeps. */
  readonly onWork?: (atMs: number) => void;
}

export class JobWorker {
  readonly timer = new JobTimer();
  readonly clock: () => number;
  /** The queues that wait for a turn, longest first. */
  private readonly globalQueue = new Set<Queue>();
  private readonly budgetMs: number;
  /** @internal */
  readonly onError: (error: unknown) => void;
  private readonly onWork: ((atMs: number) => void) | undefined;
  private running = false;

  constructor({ clock, budgetMs = 4, onError = console.error, onWork }: JobWorkerOptions) {
    this.clock = clock;
    this.budgetMs = budgetMs;
    this.onError = onError;
    this.onWork = onWork;
  }

  /** When `run` next has work; Infinity while there is none. */
  get nextRunMs(): number {
    return this.globalQueue.size > 0 ? Number.NEGATIVE_INFINITY : this.timer.nextDueMs;
  }

  run(): void {
    if (this.running) return;
    let nowMs = this.clock();
    const deadlineMs = nowMs + this.budgetMs;
    this.timer.distribute(nowMs);
    for (const queue of this.globalQueue) {
      this.globalQueue.delete(queue);
      nowMs = this.giveTurn(queue, nowMs);
      if (nowMs >= deadlineMs) break;
    }
  }

  /** @internal Runs until no queue is waiting for a turn, however long that takes. Inside a job it does nothing. */
  finish(): void {
    while (this.globalQueue.size > 0 && !this.running) this.run();
  }

  /** @internal For a queue that has just got its first job. */
  start(queue: Queue, pushOnly: boolean): void {
    if (this.running || pushOnly) this.enqueue(queue);
    else this.giveTurn(queue, this.clock());
  }

  /** @internal */
  reserve(dueMs: number, queue: Queue, job: Job, intervalMs?: number): Reservation {
    const reservation = this.timer.reserve(dueMs, queue, job, intervalMs);
    this.onWork?.(dueMs);
    return reservation;
  }

  /** Returns the time at which the turn ended. */
  private giveTurn(queue: Queue, startMs: number): number {
    const endMs = startMs + TURN_SHARE * this.budgetMs;
    let nowMs = startMs;
    let hasMore: boolean;
    this.running = true;
    do {
      hasMore = queue.step(nowMs, this.onError);
      nowMs = this.clock();
    } while (hasMore && nowMs < endMs);
    this.running = false;
    if (hasMore) this.enqueue(queue);
    return nowMs;
  }

  private enqueue(queue: Queue): void {
    this.globalQueue.add(queue);
    this.onWork?.(Number.NEGATIVE_INFINITY);
  }
}
