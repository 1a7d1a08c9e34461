/** Runs a room's rules as jobs, in order, and holds them back while the room may not run. */
import type { Job } from '../../jobs/job.js';
import type { JobQueue } from '../../jobs/job-queue.js';

/** While `draining`, jobs run but ticks do not. While `stopped` they wait, and once `ended` they are dropped. */
export type QueueState = 'running' | 'draining' | 'stopped' | 'ended';

export class RuleQueue {
  state: QueueState = 'running';
  /** The last job has run. */
  onIdle: (() => void) | undefined;
  /** With those that are still on their way through `jobs`. */
  private size = 0;
  private readonly held: Job[] = [];
  private batch: Job[] | undefined;

  constructor(
    readonly jobs: JobQueue,
    private readonly mayRun: (nowMs: number) => boolean,
  ) {}

  get isIdle(): boolean {
    return this.size === 0;
  }

  /** At once, if nothing else is running or held back. */
  do(job: Job): void {
    if (this.state === 'ended') return;
    this.size++;
    if (this.batch) this.batch.push(job);
    else this.push([job]);
  }

  /** No job that `act` adds runs before it has returned. */
  together(act: () => void): void {
    const outer = this.batch;
    const batch = outer ?? [];
    this.batch = batch;
    try {
      act();
    } finally {
      this.batch = outer;
      if (!outer) this.push(batch);
    }
  }

  /** Whether rules may run now. If so, those that were held back have, by the time it returns. */
  catchUp(nowMs: number): boolean {
    const { state, held } = this;
    if (state === 'stopped' || state === 'ended' || !this.mayRun(nowMs)) return false;
    if (held.length === 0) return true;
    for (let job = held.shift(); job; job = held.shift()) {
      this.size--;
      job(nowMs);
    }
    if (this.isIdle) this.onIdle?.();
    return true;
  }

  private push(jobs: readonly Job[]): void {
    this.jobs.doAsync((nowMs) => {
      for (const job of jobs) this.held.push(job);
      this.catchUp(nowMs);
    });
  }
}
