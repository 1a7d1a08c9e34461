/**
 * Items in order of due time, then of arrival. Adding one is a push onto a bucket: a coarse one
 * for the far future, split into fine ones when it comes near. Only the next fine bucket is ever
 * sorted. Entries are rows of one buffer, so that a million give the collector nothing to trace.
 */
import { Heap } from './heap.js';

const COARSE_SPAN = 1024;
/** Bucket keys stay whole numbers. In milliseconds it is 35,000 years. */
const MAX_DUE = 2 ** 50;
const MAX_ENTRIES = 2 ** 24;
/** With the row, an id fits a double. */
const ORDER_MASK = 2 ** 29 - 1;

/** A row is 16 bytes, so that it takes one trip to memory: the due time, then these two integers. */
const ORDER = 2;
const STATE = 3;
/** A free row's state is the next free row instead. */
const NONE = -1;
const WAITING = -2;
const TAKEN = -3;
/** Removed, but still in a bucket. */
const DEAD = -4;

/** Where an id's entry lies, for whoever keeps more about it in arrays of their own. */
export const rowOf = (id: number): number => id & (MAX_ENTRIES - 1);

export class Timetable<Item> {
  size = 0;
  private readonly items: (Item | undefined)[] = [];
  private dues = new Float64Array(32);
  private integers = new Int32Array(this.dues.buffer);
  private firstFree = NONE;
  private added = 0;
  private dead = 0;

  /** A bucket's key is twice its start, less one if it is coarse, so that it sorts first. */
  private readonly buckets = new Map<number, number[]>();
  private readonly keys = new Heap();
  private splitUpTo = Number.NEGATIVE_INFINITY;
  private readonly near = new Heap();

  /** Infinity when nothing waits. */
  get nextDue(): number {
    const { near, keys } = this;
    for (;;) {
      const due = near.firstKey;
      if (keys.size > 0 && keys.firstKey <= 2 * due) {
        this.open(keys.firstKey);
      } else if (near.size > 0 && this.stateOf(near.firstValue) === DEAD) {
        this.bury(near.firstValue);
        near.removeFirst();
      } else {
        return due;
      }
    }
  }

  /** Returns an id, which stays harmless once its item has gone. */
  add(due: number, item: Item): number {
    if (!(Math.abs(due) <= MAX_DUE)) throw new RangeError(`A job cannot be due at ${due}.`);
    const row = this.allocate();
    this.items[row] = item;
    this.dues[2 * row] = due;
    this.integers[4 * row + ORDER] = ++this.added;
    this.size++;
    this.place(row);
    return this.idOf(row);
  }

  get(id: number): Item | undefined {
    const row = rowOf(id);
    return this.idOf(row) === id ? this.items[row] : undefined;
  }

  dueOf(id: number): number {
    return this.dues[2 * rowOf(id)] as number;
  }

  /** The id of the next item due by `now`. It stays until it is removed or repeated. */
  takeDue(now: number): number | undefined {
    if (this.nextDue > now || this.near.size === 0) return undefined;
    const row = this.near.firstValue;
    this.near.removeFirst();
    this.integers[4 * row + STATE] = TAKEN;
    return this.idOf(row);
  }

  /** Puts a taken item back, whole intervals after it was due and later than `now`. */
  repeat(id: number, interval: number, now: number): void {
    const row = rowOf(id);
    const due = this.dues[2 * row] as number;
    const next = due + interval * (Math.floor(Math.max(0, now - due) / interval) + 1);
    // Rounding can land it on `now` itself, where it would be taken again at once.
    this.dues[2 * row] = next > now ? next : now + interval;
    this.place(row);
  }

  remove(id: number): Item | undefined {
    const item = this.get(id);
    if (item === undefined) return undefined;
    const row = rowOf(id);
    this.items[row] = undefined;
    this.size--;
    if (this.stateOf(row) === TAKEN) {
      this.free(row);
    } else {
      this.integers[4 * row + STATE] = DEAD;
      if (++this.dead > 0.75 * this.items.length + 1024) this.compact();
    }
    return item;
  }

  private idOf(row: number): number {
    return ((this.integers[4 * row + ORDER] as number) & ORDER_MASK) * MAX_ENTRIES + row;
  }

  private stateOf(row: number): number {
    return this.integers[4 * row + STATE] as number;
  }

  private place(row: number): void {
    const due = this.dues[2 * row] as number;
    const coarseKey = 2 * COARSE_SPAN * Math.floor(due / COARSE_SPAN) - 1;
    const key = coarseKey > this.splitUpTo ? coarseKey : 2 * Math.floor(due);
    this.integers[4 * row + STATE] = WAITING;
    const bucket = this.buckets.get(key);
    if (bucket) {
      bucket.push(row);
    } else {
      this.buckets.set(key, [row]);
      this.keys.push(key, 0, 0);
    }
  }

  private open(key: number): void {
    const isCoarse = key % 2 !== 0;
    if (isCoarse) this.splitUpTo = Math.max(this.splitUpTo, key);
    const rows = this.buckets.get(key) as number[];
    this.buckets.delete(key);
    this.keys.removeFirst();
    for (const row of rows) {
      if (this.stateOf(row) === DEAD) this.bury(row);
      else if (isCoarse) this.place(row);
      else
        this.near.push(this.dues[2 * row] as number, this.integers[4 * row + ORDER] as number, row);
    }
  }

  /** Without this, setting and cancelling long timeouts would hold their rows until they were due. */
  private compact(): void {
    this.buckets.clear();
    this.keys.clear();
    this.near.clear();
    for (let row = 0; row < this.items.length; row++) {
      if (this.stateOf(row) === DEAD) this.bury(row);
      else if (this.stateOf(row) === WAITING) this.place(row);
    }
  }

  private bury(row: number): void {
    this.dead--;
    this.free(row);
  }

  private free(row: number): void {
    this.integers[4 * row + STATE] = this.firstFree;
    this.firstFree = row;
  }

  private allocate(): number {
    const free = this.firstFree;
    if (free !== NONE) {
      this.firstFree = this.stateOf(free);
      return free;
    }
    const row = this.items.length;
    if (row === MAX_ENTRIES) throw new RangeError(`At most ${MAX_ENTRIES} jobs can wait.`);
    if (2 * row === this.dues.length) {
      const integers = new Int32Array(4 * Math.ceil(1.5 * row));
      integers.set(this.integers);
      this.integers = integers;
      this.dues = new Float64Array(integers.buffer);
    }
    return row;
  }
}
