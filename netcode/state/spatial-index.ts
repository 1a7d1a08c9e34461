/** The entities of one type by where they are now, for `near`. It is made when that is first asked. */
import type { Vec3 } from '../schema/codecs/vector.js';
import type { EntityType } from '../schema/entity-type.js';
import type { EntityState } from './entity-state.js';

/** A circle or a sphere, with 0 for each axis that the type lacks. */
export interface Sphere extends Vec3 {
  readonly radius: number;
}

/** Throws unless the type has a position and these make a search. */
export function sphereOf(
  type: EntityType,
  point: Partial<Vec3> | undefined,
  radius: number,
): Sphere {
  const { name, dimensions } = type;
  if (dimensions === 0)
    throw new TypeError(`near: ${name} has no position. Name its fields in the option "position".`);
  const x = point?.x as number;
  const y = dimensions > 1 ? (point?.y as number) : 0;
  const z = dimensions > 2 ? (point?.z as number) : 0;
  if (Number.isFinite(x + y + z) && radius >= 0) return { x, y, z, radius };
  const axes = ['x', 'y', 'z'].slice(0, dimensions).join(', ');
  throw new TypeError(`near: give a point with a finite ${axes}, and a radius of 0 or more.`);
}

const place: Vec3 = { x: 0, y: 0, z: 0 };

/** `values` are by slot. A position that is hidden is nowhere. */
export function isInside(
  type: EntityType,
  values: readonly unknown[],
  sphere: Sphere,
  margin = 0,
): boolean {
  type.locate(values, place);
  const [x, y, z] = [place.x - sphere.x, place.y - sphere.y, place.z - sphere.z];
  return x * x + y * y + z * z <= (sphere.radius + margin) ** 2;
}

export class SpatialIndex<Entity extends EntityState> {
  private readonly cells = new Map<number, Entity[]>();
  private readonly keys = new Map<Entity, number>();
  /** Those whose position has a history, by the tick of their last move. */
  private readonly movers = new Map<Entity, number>();
  private lastMoveTick = Number.NEGATIVE_INFINITY;

  /** A search is quickest where its radius is about half of `cellSize`. */
  constructor(
    private readonly type: EntityType,
    readonly cellSize: number,
  ) {}

  /** It is new, or its position has changed. */
  place(entity: Entity): void {
    const { type, cellSize, cells } = this;
    for (const field of type.positionFields) {
      const tick = entity.lastTickOf(field);
      if (tick === undefined || tick <= (this.movers.get(entity) ?? tick - 1)) continue;
      this.movers.set(entity, tick);
      this.lastMoveTick = Math.max(this.lastMoveTick, tick);
    }
    type.locate(entity.values, place);
    const key = keyOf(
      Math.floor(place.x / cellSize),
      Math.floor(place.y / cellSize),
      Math.floor(place.z / cellSize),
    );
    if (this.keys.get(entity) === key) return;
    this.takeFromCell(entity);
    this.keys.set(entity, key);
    const cell = cells.get(key);
    if (cell) cell.push(entity);
    else cells.set(key, [entity]);
  }

  remove(entity: Entity): void {
    this.takeFromCell(entity);
    this.keys.delete(entity);
    this.movers.delete(entity);
  }

  forget(tick: number): void {
    for (const [entity, movedTick] of this.movers)
      if (movedTick <= tick) this.movers.delete(entity);
  }

  /** By id: those within `margin` of the sphere now, and those that have moved since `tick`, wherever they are. */
  search(sphere: Sphere, margin: number, tick: number): Entity[] {
    const found = this.around(sphere, margin);
    if (tick < this.lastMoveTick) {
      for (const [entity, movedTick] of this.movers)
        if (movedTick > tick && !isInside(this.type, entity.values, sphere, margin))
          found.push(entity);
    }
    return found.length > 1 ? found.sort((a, b) => a.id - b.id) : found;
  }

  private around(sphere: Sphere, margin: number): Entity[] {
    const { type, cellSize, cells } = this;
    const reach = (sphere.radius + margin) / cellSize;
    const found: Entity[] = [];
    const across = 2 * reach + 1;
    if (across >= CELLS_ACROSS / 2 || across ** type.dimensions > Math.max(MIN_CELLS, cells.size)) {
      for (const entity of this.keys.keys())
        if (isInside(type, entity.values, sphere, margin)) found.push(entity);
      return found;
    }
    const [x, y, z] = [sphere.x / cellSize, sphere.y / cellSize, sphere.z / cellSize];
    const [reachY, reachZ] = [type.dimensions > 1 ? reach : 0, type.dimensions > 2 ? reach : 0];
    // Counted from the first cell, so that a coordinate too large to step through cannot hang it.
    const [fromX, fromY, fromZ] = [
      Math.floor(x - reach),
      Math.floor(y - reachY),
      Math.floor(z - reachZ),
    ];
    for (let i = 0; i <= x + reach - fromX; i++) {
      for (let j = 0; j <= y + reachY - fromY; j++) {
        for (let k = 0; k <= z + reachZ - fromZ; k++) {
          const cell = cells.get(keyOf(fromX + i, fromY + j, fromZ + k));
          if (cell)
            for (const entity of cell)
              if (isInside(type, entity.values, sphere, margin)) found.push(entity);
        }
      }
    }
    return found;
  }

  private takeFromCell(entity: Entity): void {
    const key = this.keys.get(entity);
    const cell = this.cells.get(key as number);
    if (!cell) return;
    cell[cell.lastIndexOf(entity)] = cell.at(-1) as Entity;
    if (cell.pop() && cell.length === 0) this.cells.delete(key as number);
  }
}

/** Cells this far apart share a key, which costs a search only a few more distances. */
const CELLS_ACROSS = 1024;
/** So few are always quicker to visit than the entities. */
const MIN_CELLS = 27;

export function keyOf(x: number, y: number, z: number): number {
  const last = CELLS_ACROSS - 1;
  return (x & last) | ((y & last) << 10) | ((z & last) << 20);
}
