/**
 * An entity on the authority, with its dirty marks. It answers as any `EntityState` does, but keeps
 * its numbers in its type's columns and its past in the room's log, so that a write allocates
 * nothing. So it has no tracks.
 */
import type { Vec3 } from '../schema/codecs/vector.js';
import type { EntityType } from '../schema/entity-type.js';
import { lowestSlot, type Mask } from '../schema/mask.js';
import type { FieldInfo } from '../schema/record-type.js';
import { type Columns, LANES, LAST_TICK, NEWEST } from './columns.js';
import { EntityState } from './entity-state.js';
import { BEFORE, ENTRY_SIZE, FROM_TICK, PREVIOUS, TICK } from './history-log.js';
import { LONG_AGO, type TrackPoint } from './track.js';

/** Carries one part of a vector from call to call. As an argument, the engine would allocate a box for it. */
export const PART: Float64Array = new Float64Array(1);

export class LiveEntity extends EntityState {
  /** Where its row starts in `columns`, or -1 until it is written to. */
  row = -1;
  /** The slots assigned since the last snapshot. */
  dirtyMask: Mask = this.type.noSlots;
  /** Vectors that have been changed in their lanes. Each is made a value only when one is asked for. */
  private inPlaceMask: Mask = this.type.noSlots;
  private writtenTick = LONG_AGO;
  isMarked = false;
  /** No client has been told of it yet. */
  isNew = true;
  /** Who may see it must be worked out again: it has jumped, or has another owner. */
  needsReview = false;
  /** An avatar has fallen behind the room, or caught up. */
  lagChanged = false;
  /** What the game's code holds for it. */
  view: object | undefined;

  constructor(
    id: number,
    type: EntityType,
    values: unknown[],
    spawnTick: number,
    readonly columns: Columns,
  ) {
    super(id, type, values, spawnTick);
  }

  override get values(): unknown[] {
    while (this.inPlaceMask) this.valueIn(lowestSlot(this.inPlaceMask));
    return this.stored;
  }

  /** One of `values`, where the others are not needed. */
  valueIn(slot: number): unknown {
    if (this.inPlaceMask) {
      const { bit } = this.type.slots[slot] as FieldInfo;
      if (this.inPlaceMask & bit) {
        const { numbers, lanes } = this.columns;
        this.stored[slot] = valueAt(numbers, this.blockOf(slot) + LANES, lanes[slot] as number);
        this.inPlaceMask ^= bit;
      }
    }
    return this.stored[slot];
  }

  /** Where a slot's block starts in `columns`, once it has a row. */
  blockOf(slot: number): number {
    return this.row + (this.columns.blocks[slot] as number);
  }

  override set(field: FieldInfo, value: unknown, tick: number, heldUntil = tick - 1): boolean {
    const { index, codec } = field;
    if (codec.equals(this.valueIn(index), value)) return false;
    this.logWrite(index, tick, heldUntil);
    this.store(index, value);
    return true;
  }

  /** Copies one part of a vector into `PART`. */
  readPart(slot: number, axis: number): void {
    if (this.row >= 0) PART[0] = this.columns.numbers[this.blockOf(slot) + LANES + axis] as number;
    else PART[0] = partOf(this.stored[slot] as Vec3, axis);
  }

  /** As `set`, for one part of a vector. The number is in `PART`. */
  setPart({ index, bit }: FieldInfo, axis: number, tick: number): boolean {
    if (this.row < 0) this.addRow();
    const { numbers } = this.columns;
    const at = this.blockOf(index) + LANES + axis;
    if (numbers[at] === PART[0]) return false;
    this.logWrite(index, tick, tick - 1);
    numbers[at] = PART[0] as number;
    this.inPlaceMask |= bit;
    return true;
  }

  /** Copies its place into `point`, with 0 for each axis that it lacks. */
  locate(point: Float64Array): void {
    const { positionFields, dimensions } = this.type;
    const isVector = dimensions > positionFields.length;
    if (isVector && this.row >= 0) {
      const { numbers, lanes } = this.columns;
      const { index } = positionFields[0] as FieldInfo;
      const at = this.blockOf(index) + LANES;
      if ((lanes[index] as number) > 0) {
        point[0] = numbers[at] as number;
        point[1] = numbers[at + 1] as number;
        point[2] = dimensions > 2 ? (numbers[at + 2] as number) : 0;
        return;
      }
    }
    for (let axis = 0; axis < 3; axis++) {
      const field = axis < dimensions ? positionFields[isVector ? 0 : axis] : undefined;
      const value = field ? this.stored[field.index] : 0;
      point[axis] = field && isVector ? partOf(value as Vec3, axis) : (value as number);
    }
  }

  override lastTickOf({ index }: FieldInfo): number | undefined {
    if (!(this.newestOf(index) >= this.columns.log.first)) return undefined;
    return this.columns.numbers[this.blockOf(index) + LAST_TICK];
  }

  override at({ index, codec }: FieldInfo, tick: number): unknown {
    const { numbers, first } = this.columns.log;
    let later = -1;
    for (let entry = this.newestOf(index); entry >= first; ) {
      const place = this.columns.log.placeOf(entry);
      const toTick = numbers[place * ENTRY_SIZE + TICK] as number;
      const fromTick = numbers[place * ENTRY_SIZE + FROM_TICK] as number;
      if (tick >= toTick) break;
      if (tick > fromTick) {
        const from = this.valueBefore(index, place);
        if (!codec.continuous || fromTick === LONG_AGO) return from;
        const share = (tick - fromTick) / (toTick - fromTick);
        return codec.continuous.shift(from, from, this.valueBefore(index, later), share);
      }
      later = place;
      entry = numbers[place * ENTRY_SIZE + PREVIOUS] as number;
    }
    return this.valueBefore(index, later);
  }

  /** The points that are needed to answer for `fromTick` and later. */
  historyOf({ index }: FieldInfo, fromTick: number): TrackPoint[] {
    const { log } = this.columns;
    const points: TrackPoint[] = [];
    let later = -1;
    for (let entry = this.newestOf(index); entry >= log.first; ) {
      const place = log.placeOf(entry);
      const at = place * ENTRY_SIZE;
      const tick = log.numbers[at + TICK] as number;
      if (tick !== points.at(-1)?.[0]) points.push([tick, this.valueBefore(index, later)]);
      points.push([log.numbers[at + FROM_TICK] as number, this.valueBefore(index, place)]);
      later = place;
      entry = log.numbers[at + PREVIOUS] as number;
    }
    const oldest = points.findIndex(([tick]) => tick <= fromTick);
    return (oldest < 0 ? points : points.slice(0, oldest + 1)).reverse();
  }

  /** The reverse of `historyOf`. */
  setHistory(field: FieldInfo, points: readonly TrackPoint[]): void {
    const present = this.valueIn(field.index);
    for (const [index, [tick, value]] of points.entries()) {
      const before = points[index - 1];
      if (before) this.set(field, value, tick, before[0]);
      else this.store(field.index, value);
    }
    this.store(field.index, present);
  }

  /** The log forgets by itself. */
  override forget(tick: number): boolean {
    return this.writtenTick > tick;
  }

  override onForgotten(): void {
    if (this.row < 0) return;
    for (const { index } of this.type.slots) this.valueIn(index);
    this.columns.freeRow(this.row);
    this.row = -1;
  }

  private newestOf(slot: number): number {
    return this.row < 0 ? 0 : (this.columns.numbers[this.blockOf(slot) + NEWEST] as number) || 0;
  }

  /** `place` is an entry's in the log, or -1 for the present value. */
  private valueBefore(slot: number, place: number): unknown {
    if (place < 0) return this.valueIn(slot);
    const { log, lanes } = this.columns;
    const count = lanes[slot] as number;
    return count > 0
      ? valueAt(log.numbers, place * ENTRY_SIZE + BEFORE, count)
      : log.objects[place];
  }

  /** Call before the value changes. A second write in one tick takes the place of the first. */
  private logWrite(slot: number, tick: number, heldUntil: number): void {
    if (this.row < 0) this.addRow();
    const { numbers, log, lanes } = this.columns;
    const block = this.blockOf(slot);
    const newest = numbers[block + NEWEST] as number;
    const lastTick = newest >= log.first ? (numbers[block + LAST_TICK] as number) : LONG_AGO;
    if (tick <= lastTick) return;
    const entry = log.append();
    const place = log.placeOf(entry);
    const at = place * ENTRY_SIZE;
    const entries = log.numbers;
    entries[at + TICK] = tick;
    entries[at + FROM_TICK] = lastTick < heldUntil && heldUntil < tick ? heldUntil : lastTick;
    entries[at + PREVIOUS] = newest;
    const count = lanes[slot] as number;
    if (count === 0) log.objects[place] = this.stored[slot];
    for (let lane = 0; lane < count; lane++)
      entries[at + BEFORE + lane] = numbers[block + LANES + lane] as number;
    numbers[block + NEWEST] = entry;
    numbers[block + LAST_TICK] = tick;
    if (tick > this.writtenTick) this.writtenTick = Math.ceil(tick) | 0;
  }

  private addRow(): void {
    this.row = this.columns.addRow();
    for (let slot = 0; slot < this.stored.length; slot++) this.store(slot, this.stored[slot]);
  }

  private store(slot: number, value: unknown): void {
    this.stored[slot] = value;
    const count = this.columns.lanes[slot] as number;
    if (count === 0 || this.row < 0) return;
    const { numbers } = this.columns;
    const at = this.blockOf(slot) + LANES;
    numbers[at] = count === 1 ? (value as number) : (value as Vec3).x;
    if (count > 1) numbers[at + 1] = (value as Vec3).y;
    if (count > 2) numbers[at + 2] = (value as Vec3).z;
  }
}

function partOf({ x, y, z }: Vec3, axis: number): number {
  return axis === 0 ? x : axis === 1 ? y : z;
}

function valueAt(numbers: Float64Array, at: number, lanes: number): unknown {
  const x = numbers[at];
  if (lanes === 1) return x;
  const y = numbers[at + 1];
  return lanes === 2 ? { x, y } : { x, y, z: numbers[at + 2] };
}
