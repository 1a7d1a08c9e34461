/** The push model: an assignment leaves a mark here, so nothing has to be scanned. */
import type { EntityState } from './entity-state.js';

/** Beyond every slot: an avatar has fallen behind the room, or caught up. */
export const LAG_MARK = 1 << 31;

export class DirtyMarks {
  private spawned = new Set<EntityState>();
  private changed = new Map<EntityState, number>();

  /** Whether no client has been told of it yet. */
  isNew(entity: EntityState): boolean {
    return this.spawned.has(entity);
  }

  markSpawned(entity: EntityState): void {
    this.spawned.add(entity);
  }

  /** A despawn is marked with an empty mask. */
  mark(entity: EntityState, mask: number): void {
    this.changed.set(entity, (this.changed.get(entity) ?? 0) | mask);
  }

  take(): Changes {
    const { spawned, changed } = this;
    this.spawned = new Set();
    this.changed = new Map();
    return { spawned, changed };
  }
}

export interface Changes {
  readonly spawned: ReadonlySet<EntityState>;
  /** The mask of dirty fields, for each entity with any mark. */
  readonly changed: ReadonlyMap<EntityState, number>;
}
