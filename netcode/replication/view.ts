/** Which entities one client may know of, and where it looks from. */
import type { Vec3 } from '../schema/codecs/vector.js';
import type { EntityType } from '../schema/entity-type.js';
import type { Visibility } from '../simulation/world-view.js';
import type { EntityState } from '../state/entity-state.js';
import type { EntityChannel, Replica } from './replica.js';

/** An entity's index fits below this in a sort key. */
const INDEX_SPAN = 2 ** 20;

export class View implements Visibility {
  /** What it looks from. Without one, it stays where it last was. */
  eye: Replica | undefined;
  /** What it goes back to when the eye is despawned. */
  avatar: Replica | undefined;
  center: Vec3 | undefined;
  /** How often `center` has changed. With the grids' versions, it lets an idle view be left alone. */
  moves = 0;
  refreshedAt = -1;
  /** The entities of filtered types that are in view, by id. */
  readonly channels = new Map<number, EntityChannel>();
  /** For the same ids, the last refresh that found them near. */
  readonly stamps = new Map<number, number>();
  /** Despawned while in view. A late input still meets them. */
  private departed: EntityState[] = [];
  private readonly lists = new Map<EntityType, EntityState[]>();

  locate(): void {
    if (this.eye?.isDespawned) this.eye = this.avatar;
    if (this.eye && this.eye.type.dimensions > 0) {
      this.center ??= { x: Number.NaN, y: Number.NaN, z: Number.NaN };
      const { center } = this;
      const { x, y, z } = center;
      this.eye.type.locate(this.eye.values, center);
      if (center.x !== x || center.y !== y || center.z !== z) this.moves++;
    }
  }

  add(channel: EntityChannel): void {
    this.channels.set(channel.entity.id, channel);
    this.stamps.set(channel.entity.id, 0);
    channel.entity.channels ??= [];
    channel.entity.channels.push(channel);
    this.lists.delete(channel.entity.type);
  }

  remove(channel: EntityChannel): void {
    const { entity } = channel;
    this.channels.delete(entity.id);
    this.stamps.delete(entity.id);
    entity.channels?.splice(entity.channels.lastIndexOf(channel), 1);
    if (entity.isDespawned) this.departed.push(entity);
    this.lists.delete(entity.type);
  }

  forget(tick: number): void {
    if (this.departed.length === 0) return;
    this.departed = this.departed.filter(({ despawnTick }) => despawnTick > tick);
    this.lists.clear();
  }

  shows(entity: EntityState): boolean {
    return this.channels.has(entity.id) || (entity.isDespawned && this.departed.includes(entity));
  }

  list(type: EntityType): readonly EntityState[] {
    const list =
      this.lists.get(type) ??
      [...Array.from(this.channels.values(), ({ entity }) => entity), ...this.departed]
        .filter((entity) => entity.type === type)
        .sort((a, b) => a.id - b.id);
    this.lists.set(type, list);
    return list;
  }

  /** From its `center`, which it must have, on the first so many axes. */
  distanceTo(point: Vec3, dimensions: number): number {
    const center = this.center as Vec3;
    const x = dimensions > 0 ? point.x - center.x : 0;
    const y = dimensions > 1 ? point.y - center.y : 0;
    const z = dimensions > 2 ? point.z - center.z : 0;
    return Math.sqrt(x * x + y * y + z * z);
  }

  /** What is nowhere comes first. Sorted as plain numbers, because it may be a whole world. */
  nearestFirst(entities: readonly Replica[]): readonly Replica[] {
    if (!this.center || entities.length < 2) return entities;
    const point = { x: 0, y: 0, z: 0 };
    const keys = new Float64Array(entities.length);
    for (let index = 0; index < keys.length; index++) {
      const { type, values } = entities[index] as Replica;
      type.locate(values, point);
      const distance = Math.floor(64 * this.distanceTo(point, type.dimensions));
      keys[index] = Math.min(distance, 2 ** 32) * INDEX_SPAN + index;
    }
    keys.sort();
    return entities.map(
      (_, rank) => entities[(keys[rank] as number) & (INDEX_SPAN - 1)] as Replica,
    );
  }
}
