/** The push model: an assignment leaves a mark here, so nothing has to be scanned. */
import type { Mask } from '../schema/mask.js';
import type { FieldInfo } from '../schema/record-type.js';
import type { LiveEntity } from './live-entity.js';
import { ReusedList } from './reused-list.js';

/** An entity's place in the list fits below this in a sort key. */
const INDEX_SPAN = 2 ** 23;

export class DirtyMarks<Entity extends LiveEntity> {
  /** Sees each batch that is taken, for a second reader of the same changes. */
  onTaken: ((entities: readonly Entity[]) => void) | undefined;
  private marked = new ReusedList<Entity>();
  private taken = new ReusedList<Entity>();
  private isSorted = true;
  private lastId = 0;
  private keys = new Float64Array(0);

  /** For a spawn, a despawn, or anything else that no field shows. */
  mark(entity: Entity): void {
    if (entity.isMarked) return;
    entity.isMarked = true;
    this.isSorted &&= entity.id > this.lastId;
    this.lastId = entity.id;
    this.marked.push(entity);
  }

  markField(entity: Entity, bit: Mask): void {
    entity.dirtyMask |= bit;
    this.mark(entity);
  }

  /** Those that `take` would give now. */
  peek(): ReusedList<Entity> {
    return this.marked;
  }

  /** By id, and good until the next call. Whoever takes them clears their marks. */
  take(): ReusedList<Entity> {
    const marked = this.peek();
    const { taken } = this;
    this.onTaken?.(marked.toArray());
    taken.clear();
    if (this.isSorted) {
      this.marked = taken;
      this.taken = marked;
    } else {
      this.sort(marked, taken);
      marked.clear();
    }
    this.isSorted = true;
    this.lastId = 0;
    return this.taken;
  }

  /** As plain numbers, which takes no call for each comparison. */
  private sort(from: ReusedList<Entity>, into: ReusedList<Entity>): void {
    const { length } = from;
    if (this.keys.length < length) this.keys = new Float64Array(2 * length);
    const keys = this.keys.subarray(0, length);
    for (let index = 0; index < length; index++)
      keys[index] = from.at(index).id * INDEX_SPAN + index;
    keys.sort();
    for (let rank = 0; rank < length; rank++)
      into.push(from.at((keys[rank] as number) & (INDEX_SPAN - 1)));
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

  override peek(): ReusedList<Entity> {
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
