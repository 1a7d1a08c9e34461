import type { Lattice } from '../game/codecs/codec.js';
import { LiveEntity } from '../world/live-entity.js';
import type { Watch } from './backlog.js';
import type { Cell } from './grid.js';
import { Motion } from './motion.js';

/** A live entity, with what replication keeps about it. An idle one keeps next to nothing. */
export class Replica extends LiveEntity {
  /** By slot, for the fields that have ever moved. */
  motions: (Motion | undefined)[] | undefined;
  /** For a filtered type: the clients that have it in view. */
  watchers: Watch[] | undefined;
  cell: Cell | undefined;
  indexInCell = 0;
  /** Changes that wait for the type's next update, and the snapshot in which the first was made. */
  heldMask = 0;
  heldSince = 0;
  publishedRound = Number.NEGATIVE_INFINITY;
  /** Where an avatar has been, if it has just run many inputs at once. */
  pathTicks: readonly number[] | undefined;

  /** Takes the dirty slots, less those whose change rounds away. */
  takeChanges(round: number): number {
    let mask = this.dirtyMask;
    this.dirtyMask = 0;
    for (let rest = mask & this.type.latticeMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      this.motions ??= new Array(this.values.length);
      this.motions[slot] ??= new Motion(this.type.slots[slot]?.codec.lattice as Lattice);
      if (!this.motions[slot].advance(this.values[slot], round)) mask &= ~(1 << slot);
    }
    return mask;
  }

  /** The slots of `mask` that have not gone out again, with a newer value, since `round`. */
  unsupersededSince(round: number, mask: number): number {
    let left = mask;
    for (let rest = mask & this.type.latticeMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      if ((this.motions?.[slot]?.round ?? round) > round) left &= ~(1 << slot);
    }
    return left;
  }
}

export function lowestSlot(mask: number): number {
  return 31 - Math.clz32(mask & -mask);
}
