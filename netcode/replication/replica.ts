import type { Lattice } from '../game/codecs/codec.js';
import { LiveEntity } from '../world/live-entity.js';
import type { Watch } from './backlog.js';
import type { Cell } from './grid.js';
import { advance, hasChangedSince, type Motion, NEVER } from './motion.js';

/** A live entity, with what replication keeps about it. An idle one keeps next to nothing. */
export class Replica extends LiveEntity {
  motion: Motion | undefined;
  /** For a filtered type: the clients that have it in view. */
  watchers: Watch[] | undefined;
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
    for (let rest = mask & this.type.latticeMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      this.motion ??= [];
      const lattice = this.type.lattices[slot] as Lattice;
      if (!advance(this.motion, slot, lattice, this.values[slot], round)) mask &= ~(1 << slot);
    }
    return mask;
  }

  /** The slots of `mask` that have not gone out again, with a newer value, since `round`. */
  unsupersededSince(round: number, mask: number): number {
    let left = mask;
    for (let rest = mask & this.type.latticeMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      if (this.motion && hasChangedSince(this.motion, slot, round)) left &= ~(1 << slot);
    }
    return left;
  }
}

export function lowestSlot(mask: number): number {
  return 31 - Math.clz32(mask & -mask);
}
