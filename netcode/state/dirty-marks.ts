/** The push model: an assignment leaves a mark here, so nothing has to be scanned. */
import type { Mask } from '../schema/mask.js';
import type { FieldInfo } from '../schema/record-type.js';
import type { LiveEntity } from './live-entity.js';

export class DirtyMarks<Entity extends LiveEntity> {
  /** Sees each batch that is taken, for a second reader of the same changes. */
  onTaken: ((entities: readonly Entity[]) => void) | undefined;
  private marked: Entity[] = [];

  /** For a spawn, a despawn, or anything else that no field shows. */
  mark(entity: Entity): void {
    if (entity.isMarked) return;
    entity.isMarked = true;
    this.marked.push(entity);
  }

  markField(entity: Entity, bit: Mask): void {
    entity.dirtyMask |= bit;
    this.mark(entity);
  }

  /** Those that `take` would give now. */
  peek(): Entity[] {
    return this.marked;
  }

  /** By id. Whoever takes them clears their marks. */
  take(): Entity[] {
    const marked = this.peek();
    this.marked = [];
    this.onTaken?.(marked);
    return marked.sort((a, b) => a.id - b.id);
  }
}

/** The same result without the push model: every field of every entity is compared with a copy. */
export class PolledMarks<Entity extends LiveEntity> extends DirtyMarks<Entity> {
  private readonly entities: Entity[] = [];
  private readonly copies: unknown[][] = [];

  override mark(entity: Entity): void {
    if (entity.isNew && !entity.isMarked) {
      this.entities.push(entity);
      this.copies.push([...entity.values]);
    }
    super.mark(entity);
  }

  override markField(): void {}

  override peek(): Entity[] {
    const { entities, copies } = this;
    for (let i = entities.length - 1; i >= 0; i--) {
      const entity = entities[i] as Entity;
      const copy = copies[i] as unknown[];
      const { values } = entity;
      for (let slot = 0; slot < copy.length; slot++) {
        if (values[slot] === copy[slot]) continue;
        copy[slot] = values[slot];
        super.markField(entity, (entity.type.slots[slot] as FieldInfo).bit);
      }
      if (entity.isDespawned) {
        entities[i] = entities.at(-1) as Entity;
        copies[i] = copies.at(-1) as unknown[];
        entities.pop();
        copies.pop();
      }
    }
    return super.peek();
  }
}
