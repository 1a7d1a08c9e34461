/** Lets newcomers in only as fast as the main thread's measured idle time can carry them. */

import type { Reservation } from '../jobs/job.js';
import type { JobQueue } from '../jobs/job-queue.js';
import { ConnectionError } from '../protocol/errors.js';

const SAMPLE_MS = 250;
/** The process is full once this many in a row are over the limit, which one slow moment is not. */
const SAMPLES_TO_FULL = 4;
/** A newcomer waits for this many at most. It leaves time for the rest of a handshake. */
const SAMPLES_WAITED = 10;
/** However dear the players seem, as the first ones pay for all that is done only once. */
const MIN_PER_SAMPLE = 4;
const DEFAULT_MAX_BUSY_PERCENT = 85;

export interface HeadroomOptions {
  /** While the main thread is busier than this, newcomers are refused. 100 refuses none. Default 85. */
  readonly maxBusyPercent?: number;
}

export interface HeadroomParts {
  readonly jobs: JobQueue;
  /** The share of the time since the last call that the main thread was busy. */
  measureBusy(): number;
  /** The players and guests that there are. */
  countClients(): number;
}

interface Waiter {
  samplesLeft: number;
  settle(isAdmitted: boolean): void;
}

export class Headroom {
  private readonly limit: number;
  private readonly sampling: Reservation;
  private waiting: Waiter[] = [];
  private samplesOver = 0;
  /** Until the next sample. */
  private allowance: number;

  constructor(
    private readonly parts: HeadroomParts,
    { maxBusyPercent = DEFAULT_MAX_BUSY_PERCENT }: HeadroomOptions,
  ) {
    if (!(maxBusyPercent >= 1 && maxBusyPercent <= 100))
      throw new RangeError(`maxBusyPercent is ${maxBusyPercent}. Give a number from 1 to 100.`);
    this.limit = maxBusyPercent / 100;
    this.allowance = this.allowanceAt(this.limit / 16);
    this.sampling = parts.jobs.doEvery(SAMPLE_MS, () => this.sample());
  }

  get isFull(): boolean {
    return this.samplesOver >= SAMPLES_TO_FULL;
  }

  /** Resolves once there is room for one more, and otherwise rejects. */
  async admit(): Promise<void> {
    const isAdmitted = await new Promise<boolean>((settle) => {
      this.waiting.push({ samplesLeft: SAMPLES_WAITED, settle });
      this.letIn();
    });
    if (!isAdmitted)
      throw new ConnectionError(
        'server-full',
        'The server is too busy for more players. Try again later.',
      );
  }

  stop(): void {
    this.parts.jobs.cancel(this.sampling);
  }

  private sample(): void {
    const busy = this.parts.measureBusy();
    this.allowance = this.allowanceAt(busy);
    this.samplesOver = this.allowance > 0 ? 0 : this.samplesOver + 1;
    for (const waiter of this.waiting) waiter.samplesLeft--;
    this.letIn();
  }

  /** As many as would use up what is left, if each costs what those here do. */
  private allowanceAt(busy: number): number {
    const { limit, parts } = this;
    if (limit === 1) return Number.POSITIVE_INFINITY;
    const busyEach = busy / Math.max(1, parts.countClients());
    return busy > limit ? 0 : Math.max(MIN_PER_SAMPLE, Math.floor((limit - busy) / busyEach));
  }

  private letIn(): void {
    this.waiting = this.waiting.filter(({ samplesLeft, settle }) => {
      const isAdmitted = this.allowance > 0;
      if (!isAdmitted && samplesLeft > 0 && !this.isFull) return true;
      if (isAdmitted) this.allowance--;
      settle(isAdmitted);
      return false;
    });
  }
}
