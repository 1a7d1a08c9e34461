/** Holds every reserved job of a worker, and hands the due ones to their queues. */
import type { Job, Queue, Reservation } from './job.js';
import { Timetable } from './timetable.js';

export class JobTimer {
  private readonly jobs = new Timetable<Job, Queue>();
  private readonly intervals = new Map<Reservation, number>();

  get size(): number {
    return this.jobs.size;
  }

  /** Infinity when nothing is reserved. */
  get nextDueMs(): number {
    return this.jobs.nextDue;
  }

  reserve(dueMs: number, queue: Queue, job: Job, intervalMs?: number): Reservation {
    if (intervalMs !== undefined && !(intervalMs >= 1)) {
      throw new RangeError(`A job cannot repeat every ${intervalMs} ms. Give 1 or more.`);
    }
    const reservation = this.jobs.add(dueMs, job, queue);
    if (intervalMs !== undefined) this.intervals.set(reservation, intervalMs);
    return reservation;
  }

  /** Works until the job starts, even once it has been distributed. Returns whether it did. */
  cancel(reservation: Reservation): boolean {
    if (!this.jobs.remove(reservation)) return false;
    if (this.intervals.size > 0) this.intervals.delete(reservation);
    return true;
  }

  /** Only pushes: the queues then run from the global queue, in turn. */
  distribute(nowMs: number): void {
    for (let due = this.jobs.takeDue(nowMs); due !== undefined; due = this.jobs.takeDue(nowMs)) {
      this.jobs.ownerOf(due).push(due, true);
    }
  }

  /** For a queue that has reached a distributed job. Undefined if that was cancelled meanwhile. */
  claim(reservation: Reservation, nowMs: number): Job | undefined {
    const intervalMs = this.intervals.size > 0 ? this.intervals.get(reservation) : undefined;
    if (intervalMs === undefined) return this.jobs.remove(reservation);
    this.jobs.repeat(reservation, intervalMs, nowMs);
    return this.jobs.get(reservation);
  }
}
