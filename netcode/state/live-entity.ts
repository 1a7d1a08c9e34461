import type { Mask } from '../schema/mask.js';
import { EntityState } from './entity-state.js';

/** An entity on the authority, with its dirty marks. */
export class LiveEntity extends EntityState {
  /** The slots assigned since the last snapshot. */
  dirtyMask: Mask = this.type.noSlots;
  isMarked = false;
  /** No client has been told of it yet. */
  isNew = true;
  /** Who may see it must be worked out again: it has jumped, or has another owner. */
  needsReview = false;
  /** An avatar has fallen behind the room, or caught up. */
  lagChanged = false;
  /** What the game's code holds for it. */
  view: object | undefined;
}
