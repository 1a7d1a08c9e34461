/** All entities, with the history of their changes. Its upkeep follows what changed. */
import type { EntityType } from '../game/entity-type.js';
import type { FieldInfo } from '../game/record-type.js';
import type { EntityState } from './entity-state.js';

export class World<Entity extends EntityState = EntityState> {
  /** Entities that were spawned, changed or despawned within the history. */
  readonly recent = new Set<Entity>();
  /** A despawned entity stays in both until it has left the history. */
  private readonly byId = new Map<number, Entity>();
  private readonly byType = new Map<EntityType, Entity[]>();
  private readonly unsorted = new Set<EntityType>();

  find(id: number): Entity | undefined {
    return this.byId.get(id);
  }

  /** By id, so that `move` meets them in the same order on both sides. */
  ofType(type: EntityType): readonly Entity[] {
    const list = this.byType.get(type) ?? [];
    return this.unsorted.delete(type) ? list.sort((a, b) => a.id - b.id) : list;
  }

  add(entity: Entity): void {
    const list = this.byType.get(entity.type) ?? [];
    // Sorted only when it is read, as a large world arrives nearest first, in no order of id.
    if ((list.at(-1)?.id ?? 0) > entity.id) this.unsorted.add(entity.type);
    list.push(entity);
    this.byType.set(entity.type, list);
    this.byId.set(entity.id, entity);
    this.touch(entity);
  }

  /** At once, history and all. */
  remove(entity: Entity): void {
    const list = this.byType.get(entity.type) ?? [];
    list.splice(list.indexOf(entity), 1);
    this.byId.delete(entity.id);
    this.recent.delete(entity);
  }

  set(entity: Entity, field: FieldInfo, value: unknown, tick: number, heldUntil?: number): boolean {
    const changed = entity.set(field, value, tick, heldUntil);
    if (changed && !entity.isRecent) this.touch(entity);
    return changed;
  }

  despawn(entity: Entity, tick: number): void {
    entity.despawnTick = tick;
    this.touch(entity);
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
        entity.isRecent = false;
      }
    }
    for (const type of thinned) {
      const kept = this.ofType(type).filter(({ despawnTick }) => despawnTick > tick);
      this.byType.set(type, kept);
    }
  }

  private touch(entity: Entity): void {
    entity.isRecent = true;
    this.recent.add(entity);
  }
}
