/** When each tick is due. Deadlines count from one origin, so they do not drift. */

/** A room this far behind stops trying to catch up, and game time slows instead. */
const MAX_BEHIND_MS = 500;

export class TickSchedule {
  /** All the time dropped so far. Clients hold their clocks back by as much. */
  slipMs = 0;

  constructor(
    private readonly tickMs: number,
    private readonly startMs: number,
  ) {}

  dueMs(tick: number): number {
    return this.startMs + this.slipMs + tick * this.tickMs;
  }

  /** The room stands still, so `tick` is put off by one more. Returns by how long. */
  putOff(tick: number, nowMs: number): number {
    const pausedMs = Math.ceil(nowMs + this.tickMs - this.dueMs(tick));
    this.slipMs += pausedMs;
    return pausedMs;
  }

  /** Call before running `tick`. */
  keepUp(tick: number, nowMs: number): void {
    this.slipMs += Math.max(0, Math.floor(nowMs - this.dueMs(tick) - MAX_BEHIND_MS));
  }
}
