/** What the queues, the timer and the worker know of each other. */

export type Job = (nowMs: number) => void;

/** Names a reserved job. A plain number, so that holding one costs nothing. */
export type Reservation = number;

/** A `JobQueue`, as its worker drives it. */
export interface Queue {
  push(job: Job | Reservation, pushOnly: boolean): void;
  /** Runs one job, and says whether more are waiting. */
  step(nowMs: number, onError: (error: unknown) => void): boolean;
}
