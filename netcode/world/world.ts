/** All entities, with the history of their changes. Its upkeep follows what changed. */
import type { EntityType } from '../game/entity-type.js';
import type { FieldInfo } from '../game/record-type.js';
import type { EntityState } from './entity-state.js';

export class World {
  /** Entities that were spawned, changed or despawned within the history. */
  readonly recent = new Set<EntityState>();
  /** A despawned entity stays in both until it has left the history. */
  private readonly byId = new Map<number, EntityState>();
  private readonly byType = new Map<EntityType, EntityState[]>();

  get entities(): Iterable<EntityState> {
    return this.byId.values();
  }

  find(id: number): EntityState | undefined {
    return this.byId.get(id);
  }

  /** By id, so that `move` meets them in the same order on both sides. */
  ofType(type: EntityType): readonly EntityState[] {
    return this.byType.get(type) ?? [];
  }

  add(entity: EntityState): void {
    const list = this.byType.get(entity.type) ?? [];
    list.splice(list.findLastIndex(({ id }) => id < entity.id) + 1, 0, entity);
    this.byType.set(entity.type, list);
    this.byId.set(entity.id, entity);
    this.recent.add(entity);
  }

  set(
    entity: EntityState,
    field: FieldInfo,
    value: unknown,
    tick: number,
    heldUntil?: number,
  ): boolean {
    const changed = entity.set(field, value, tick, heldUntil);
    if (changed) this.recent.add(entity);
    return changed;
  }

  despawn(entity: EntityState, tick: number): void {
    entity.despawnTick = tick;
    this.recent.add(entity);
  }

  forget(tick: number): void {
    const thinned = new Set<EntityType>();
    for (const entity of this.recent) {
      if (entity.despawnTick <= tick) {
        this.byId.delete(entity.id);
        this.recent.delete(entity);
        thinned.add(entity.type);
      } else if (!entity.forget(tick) && !entity.isDespawned && entity.spawnTick <= tick) {
        this.recent.delete(entity);
      }
    }
    for (const type of thinned) {
      const kept = this.ofType(type).filter(({ despawnTick }) => despawnTick > tick);
      this.byType.set(type, kept);
    }
  }
}
