/** The entities of one type, by where they are, so that a view looks only at its surroundings. */
import type { Vec3 } from '../schema/codecs/vector.js';
import type { EntityType } from '../schema/entity-type.js';
import { keyOf } from './spatial-index.js';

/** What a grid keeps on an entity. */
export interface Placed {
  readonly id: number;
  readonly values: readonly unknown[];
  cell: Cell | undefined;
  indexInCell: number;
}

export interface Cell {
  readonly key: number;
  readonly entities: Placed[];
  /** x, y, z and id of each, side by side, so that a search need not touch the entities. */
  readonly places: number[];
}

const ROW = 4;

export class Grid {
  /** Goes up whenever anything moves, comes or goes. */
  version = 0;
  private readonly cells = new Map<number, Cell>();
  private readonly point: Vec3 = { x: 0, y: 0, z: 0 };

  constructor(
    readonly type: EntityType,
    /** Also the furthest that a search reaches. */
    private readonly cellSize: number,
  ) {}

  place(entity: Placed): void {
    const { point, cellSize } = this;
    this.type.locate(entity.values, point);
    const { x, y, z } = point;
    const key = keyOf(Math.floor(x / cellSize), Math.floor(y / cellSize), Math.floor(z / cellSize));
    let { cell } = entity;
    if (cell?.key !== key) {
      this.remove(entity);
      cell = this.cells.get(key) ?? { key, entities: [], places: [] };
      this.cells.set(key, cell);
      entity.cell = cell;
      entity.indexInCell = cell.entities.push(entity) - 1;
    }
    const at = ROW * entity.indexInCell;
    cell.places[at] = x;
    cell.places[at + 1] = y;
    cell.places[at + 2] = z;
    cell.places[at + 3] = entity.id;
    this.version++;
  }

  remove(entity: Placed): void {
    const { cell, indexInCell } = entity;
    if (!cell) return;
    const last = cell.entities.pop() as Placed;
    const lastPlace = cell.places.splice(-ROW);
    if (last !== entity) {
      cell.entities[indexInCell] = last;
      cell.places.splice(ROW * indexInCell, ROW, ...lastPlace);
      last.indexInCell = indexInCell;
    }
    if (cell.entities.length === 0) this.cells.delete(cell.key);
    entity.cell = undefined;
    this.version++;
  }

  isWithin({ cell, indexInCell }: Placed, center: Vec3, distance: number): boolean {
    return (
      cell !== undefined &&
      this.distanceSquared(cell.places, indexInCell, center) <= distance * distance
    );
  }

  forEachNear(center: Vec3, visit: (id: number, distanceSquared: number) => void): void {
    const { cellSize } = this;
    const { dimensions } = this.type;
    const x = Math.floor(center.x / cellSize);
    const y = dimensions > 1 ? Math.floor(center.y / cellSize) : 0;
    const z = dimensions > 2 ? Math.floor(center.z / cellSize) : 0;
    for (let neighbour = 0; neighbour < 3 ** dimensions; neighbour++) {
      const offset = (place: number): number => ((Math.floor(neighbour / place) + 1) % 3) - 1;
      const cell = this.cells.get(keyOf(x + offset(1), y + offset(3), z + offset(9)));
      if (!cell) continue;
      const { places } = cell;
      for (let index = 0; ROW * index < places.length; index++) {
        const distanceSquared = this.distanceSquared(places, index, center);
        if (distanceSquared <= cellSize * cellSize)
          visit((places[ROW * index + 3] as number) | 0, distanceSquared);
      }
    }
  }

  /** An axis that this type lacks does not count. */
  private distanceSquared(places: readonly number[], index: number, center: Vec3): number {
    const { dimensions } = this.type;
    const x = (places[ROW * index] as number) - center.x;
    const y = dimensions > 1 ? (places[ROW * index + 1] as number) - center.y : 0;
    const z = dimensions > 2 ? (places[ROW * index + 2] as number) - center.z : 0;
    return x * x + y * y + z * z;
  }
}
