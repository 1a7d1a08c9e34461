/** Keeps something updated with one reserved job at a time, and with none while it has nothing to wait for. */
import { UPDATE_INTERVAL_MS } from './timing.js';

/** What `tautline/jobs` calls a `JobQueue`. A job never runs early. */
export interface Scheduler<Reservation> {
  doAt(dueMs: number, job: (nowMs: number) => void): Reservation;
  cancel(reservation: Reservation): unknown;
}

export interface Updatable {
  /** When `update` next has work: 0 to be polled, and Infinity for never. */
  readonly dueMs: number;
  update(nowMs: number): void;
}

export class Upkeep<Reservation = number> {
  private reservation: Reservation | undefined;
  private reservedMs = Number.POSITIVE_INFINITY;
  private ranAtMs = 0;
  private isStopped = false;

  constructor(
    private readonly scheduler: Scheduler<Reservation>,
    private readonly subject: Updatable,
  ) {}

  /** Call it after whatever may have made the subject due sooner. A later time is found out when the job runs. */
  reschedule(): void {
    // All upkeep falls on the same moments, as waking the process costs more than the work.
    const intervals = Math.floor(Math.max(this.subject.dueMs, this.ranAtMs) / UPDATE_INTERVAL_MS);
    const dueMs = (intervals + 1) * UPDATE_INTERVAL_MS;
    if (this.isStopped || dueMs >= this.reservedMs) return;
    this.cancel();
    this.reservedMs = dueMs;
    this.reservation = this.scheduler.doAt(dueMs, this.run);
  }

  /** For good. */
  stop(): void {
    this.isStopped = true;
    this.cancel();
  }

  private cancel(): void {
    if (this.reservation !== undefined) this.scheduler.cancel(this.reservation);
    this.reservation = undefined;
  }

  private readonly run = (nowMs: number): void => {
    this.reservation = undefined;
    this.reservedMs = Number.POSITIVE_INFINITY;
    this.ranAtMs = nowMs;
    try {
      this.subject.update(nowMs);
    } finally {
      this.reschedule();
    }
  };
}
