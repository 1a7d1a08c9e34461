import { advance, hasChangedSince, type Motion, NEVER } from '../protocol/motion.js';
import type { Quantizer } from '../schema/codecs/codec.js';
import type { Cell } from '../state/grid.js';
import { LiveEntity } from '../state/live-entity.js';

/** A live entity, with what replication keeps about it. An idle one keeps next to nothing. */
export class Replica extends LiveEntity {
  motion: Motion | undefined;
  /** For a filtered type: the clients that have it in view. */
  channels: EntityChannel[] | undefined;
  cell: Cell | undefined;
  indexInCell = 0;
  /** Changes that wait for the type's next update, and the snapshot in which the first was made. */
  heldMask = 0;
  heldSince = 0;
  publishedRound = NEVER;
  /** How many ticks behind the room an avatar is said to be. */
  lag = 0;
  /** Where an avatar has been, if it has just run many inputs at once. */
  pathTicks: readonly number[] | undefined;

  /** Takes the dirty slots, less those whose change rounds away. */
  takeChanges(round: number): number {
    let mask = this.dirtyMask;
    this.dirtyMask = 0;
    for (let rest = mask & this.type.quantizedMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      this.motion ??= [];
      const quantizer = this.type.quantizers[slot] as Quantizer;
      if (!advance(this.motion, slot, quantizer, this.values[slot], round)) mask &= ~(1 << slot);
    }
    return mask;
  }

  /** The slots of `mask` that have not gone out again, with a newer value, since `round`. */
  unsupersededSince(round: number, mask: number): number {
    let left = mask;
    for (let rest = mask & this.type.quantizedMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      if (this.motion && hasChangedSince(this.motion, slot, round)) left &= ~(1 << slot);
    }
    return left;
  }
}

/** A `ClientReplicator`, as an entity's changes reach it. */
export interface ChannelOwner {
  readonly playerId: number;
  queue(entity: Replica, mask: number, waited: number, round: number, channel: EntityChannel): void;
  markUrgent(entity: Replica, mask: number, round: number): void;
  leave(channel: EntityChannel, round: number): void;
}

/** One client's account of one entity. It lasts while the entity is queued, or is in a filtered view. */
export class EntityChannel {
  /** The slots that are queued. */
  mask = 0;
  /** The whole entity is queued: a spawn if it is in view, and otherwise a removal. */
  needsWhole = false;
  inView = true;
  /** No record of it can have reached the client, so it can be dropped in silence. */
  isUnheard = false;
  isQueued = false;
  /** The snapshot since which it has been queued. */
  since = 0;
  /** It has gone out in every snapshot from the first of these to the second. */
  sentSince = 0;
  sentRound = NEVER;

  constructor(
    readonly replicator: ChannelOwner,
    readonly entity: Replica,
  ) {}
}

export function lowestSlot(mask: number): number {
  return 31 - Math.clz32(mask & -mask);
}
