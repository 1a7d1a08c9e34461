/** Names the cause of a misprediction: the news that the client cannot have had when it predicted. */
import type { FieldInfo } from '../game/record-type.js';
import { type Spans, spanAt } from '../game/spans.js';
import type { Cause } from '../replication/snapshot-header.js';
import type { EntityState } from '../world/entity-state.js';
import type { Mover } from '../world/mover.js';
import type { World } from '../world/world.js';

/** The prediction was right at `agreedTick`, made knowing the world at `knownTick`, and is wrong at `tick`. */
export interface Window {
  readonly knownTick: number;
  readonly agreedTick: number;
  readonly tick: number;
}

export interface Suspects {
  readonly world: World;
  readonly avatar: EntityState;
  readonly mover: Mover;
  readonly lastGuessTick: number;
}

/** Undefined if nothing in the window explains it. */
export function blame(suspects: Suspects, window: Window): Cause | undefined {
  const { world, avatar, mover, lastGuessTick } = suspects;
  if (lastGuessTick > window.agreedTick) return 'late-input';

  const own = avatar.type.slotsIn(mover.readMask);
  const wasWritten = (field: FieldInfo): boolean =>
    !(field.bit & mover.predictedMask) && hasChanged(avatar, field, window);
  if (own.some(wasWritten)) return 'server-write';
  if (own.some((field) => isSurpriseEffect(avatar, field, window))) return 'effect';

  let worldChanged = false;
  for (const entity of world.recent) {
    const mask = mover.worldReads.get(entity.type);
    if (mask === undefined || entity === avatar) continue;
    const read = entity.type.slotsIn(mask);
    if (read.some((field) => isSurpriseEffect(entity, field, window))) return 'effect';
    worldChanged ||=
      [entity.spawnTick, entity.despawnTick].some(
        (at) => at > window.knownTick && at < window.tick,
      ) || read.some((field) => hasChanged(entity, field, window));
  }
  return worldChanged ? 'world-changed' : undefined;
}

function hasChanged(entity: EntityState, field: FieldInfo, { knownTick, tick }: Window): boolean {
  return (
    field.kind !== 'effect' && (entity.trackOf(field)?.changedBetween(knownTick, tick) ?? false)
  );
}

/** Whether the spans that the client knew gave another answer for some tick in the window. */
function isSurpriseEffect(entity: EntityState, field: FieldInfo, window: Window): boolean {
  if (field.kind !== 'effect') return false;
  const known = entity.at(field, window.knownTick) as Spans;
  const actual = entity.values[field.index] as Spans;
  if (known === actual) return false;
  const firstTick = window.agreedTick + 1;
  // The answer changes only where some span starts or ends.
  return [firstTick, ...known.flat(), ...actual.flat()]
    .filter((tick) => tick >= firstTick && tick <= window.tick)
    .some((tick) => !spanAt(known, tick) !== !spanAt(actual, tick));
}
