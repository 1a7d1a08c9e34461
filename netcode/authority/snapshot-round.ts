/** Hands the changes since the last snapshot to every client's feed, and has each send what fits. */
import type { Schema } from '../game/schema.js';
import { MAX_WAYPOINTS } from '../replication/entity-record.js';
import { type DirtyMarks, LAG_MARK } from '../world/dirty-marks.js';
import type { EntityState } from '../world/entity-state.js';
import type { Session } from './session.js';

export class SnapshotRound {
  private lastTick = 0;
  /** Each avatar's own tick at the last snapshot. */
  private readonly ownTicks = new WeakMap<EntityState, number>();

  constructor(
    private readonly schema: Schema,
    private readonly dirty: DirtyMarks,
    private readonly sessions: ReadonlyMap<number, Session>,
  ) {}

  send(tick: number, nowMs: number): void {
    const paths = new Map<EntityState, number[]>();
    for (const { referee, timeline } of this.sessions.values()) {
      const avatar = referee.avatar?.state;
      if (!avatar) continue;
      const before = this.ownTicks.get(avatar) ?? timeline.tick;
      this.ownTicks.set(avatar, timeline.tick);
      if (timeline.tick - before !== tick - this.lastTick) this.dirty.mark(avatar, LAG_MARK);
      paths.set(avatar, this.waypoints(before, timeline.tick));
    }
    this.lastTick = tick;
    const changes = this.dirty.take();
    for (const session of this.sessions.values()) {
      session.feed.add(changes, tick);
      session.sendSnapshot(paths, nowMs);
    }
  }

  /** After a burst of inputs, a straight line from end to end would cut corners. */
  private waypoints(fromTick: number, toTick: number): number[] {
    const ticks = toTick - fromTick;
    const count = Math.min(
      MAX_WAYPOINTS,
      Math.floor(ticks / (this.schema.ticksPerSnapshot + 1)) - 1,
    );
    return Array.from(
      { length: count },
      (_, i) => fromTick + Math.round((ticks * (i + 1)) / (count + 1)),
    );
  }
}
