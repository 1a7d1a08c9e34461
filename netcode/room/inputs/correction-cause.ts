/** Names the cause of a misprediction: the news that the client cannot have had when it predicted. */

import type { Cause } from '../../protocol/snapshot-header.js';
import type { FieldInfo } from '../../schema/record-type.js';
import { type Spans, spanAt } from '../../schema/spans.js';
import type { EntityState } from '../../state/entity-state.js';
import type { World } from '../../state/world.js';
import type { Avatar } from './avatar.js';

/** The prediction was right at `agreedTick`, made knowing the world at `knownTick`, and is wrong at `tick`. */
export interface Window {
  readonly knownTick: number;
  readonly agreedTick: number;
  readonly tick: number;
}

export interface Suspects {
  readonly world: World;
  readonly avatar: Avatar;
  readonly lastGuessTick: number;
  /** When the client was last sent an entity that had long been there. */
  readonly streamedTick: number;
}

/** Undefined if nothing in the window explains it. */
export function causeOfMiss(suspects: Suspects, window: Window): Cause | undefined {
  const { world, avatar, lastGuessTick, streamedTick } = suspects;
  const { state, mover, writtenAt } = avatar;
  const { knownTick, agreedTick, tick } = window;
  if (lastGuessTick > agreedTick) return 'late-input';

  const own = state.type.slotsIn(mover.readMask | mover.predictedMask);
  if (own.some((field) => isSurpriseEffect(state, field, window))) return 'effect';
  for (const entity of mover.worldReads.size > 0 ? world.recent : []) {
    const mask = (mover.worldReads.get(entity.type) ?? 0) & entity.type.effectMask;
    if (mask === 0 || entity === state) continue;
    if (entity.type.slotsIn(mask).some((field) => isSurpriseEffect(entity, field, window)))
      return 'effect';
  }
  const wasWritten = ({ kind, index }: FieldInfo): boolean =>
    kind !== 'effect' && (writtenAt[index] ?? knownTick) > knownTick;
  if (own.some(wasWritten)) return 'server-write';

  if (mover.worldReads.size === 0) return undefined;
  const { repeats, dependsOnWorld } = avatar.examine(agreedTick, tick, knownTick);
  if (!repeats) return 'divergence';
  return dependsOnWorld || streamedTick > knownTick ? 'world-changed' : undefined;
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
