/** Lag compensation: the moment at which an action's player saw each of the others. */
import type { Schema } from '../../schema/schema.js';
import type { Viewpoint } from '../../simulation/world-view.js';
import type { EntityState } from '../../state/entity-state.js';
import type { Avatar } from './avatar.js';
import type { TimelineStep } from './input-timeline.js';

export interface Rewind extends Pick<Viewpoint, 'valueTick' | 'effectTick' | 'tickOf'> {
  readonly rewindMs: number;
}

export function rewindFor(
  { tickMs, ticksPerSnapshot, settings }: Schema,
  roomTick: number,
  { tick, viewTime }: TimelineStep,
  avatarOf: (entity: EntityState) => Avatar | undefined,
): Rewind {
  const lateMs = (roomTick - tick) * tickMs + viewTime.delayMs;
  const rewindMs = Math.min(settings.maxRewindMs, lateMs);
  const valueTick = roomTick - rewindMs / tickMs;
  // A late avatar, or an entity that updates seldom, was drawn behind the rest. The cap allows for
  // that, or holding inputs back would make a player hard to hit.
  const tickOf = (entity: EntityState): number => {
    const { id, type, values } = entity;
    const seenTick = roomTick - (lateMs + (viewTime.behindMs.get(id) ?? 0)) / tickMs;
    const lateTicks = avatarOf(entity)?.drawnLateTicks(roomTick) ?? 0;
    const oldestTick = roomTick - lateTicks - settings.maxRewindMs / tickMs;
    const drawnTick = Math.max(seenTick, oldestTick) - (type.updateInterval - 1) * ticksPerSnapshot;
    // One who has respawned must not be hit where they died.
    return Math.max(drawnTick, values[type.teleport.index] as number);
  };
  return { rewindMs, valueTick, effectTick: Math.floor(valueTick), tickOf };
}
