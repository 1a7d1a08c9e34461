/**
 * Items in order of due time, then of arrival. Adding one is a push onto a bucket: a coarse one
 * for the far future, split into fine ones when it comes near. Only the next fine bucket is ever
 * sorted. Entries are rows in typed arrays, so that a million give the collector nothing to trace.
 */
import { Heap } from './heap.js';

const COARSE_SPAN = 1024;
const MAX_ENTRIES = 2 ** 24;
/** With the row, an id fits a double. */
const ORDER_MASK = 2 ** 29 - 1;
const NONE = -1;

/** Where an id's entry lies, for whoever keeps more about it in arrays of their own. */
export const rowOf = (id: number): number => id & (MAX_ENTRIES - 1);

export class Timetable<Item> {
  size = 0;
  /** Undefined in a row that is free, or removed but still in a bucket. */
  private readonly items: (Item | undefined)[] = [];
  private dues = new Float64Array(16);
  private orders = new Int32Array(16);
  /** The next row of the same bucket, or of the free list. */
  private links = new Int32Array(16);
  private firstFree = NONE;
  private added = 0;
  private removedInBuckets = 0;

  /** Each bucket's first row. The key is twice its start, less one if it is coarse, to sort first. */
  private readonly buckets = new Map<number, number>();
  private readonly keys = new Heap((a, b) => a < b);
  private splitUpTo = Number.NEGATIVE_INFINITY;
  private readonly near = new Heap((a, b) => {
    const gap = (this.dues[a] as number) - (this.dues[b] as number);
    return (
      gap < 0 || (gap === 0 && (((this.orders[a] as number) - (this.orders[b] as number)) | 0) < 0)
    );
  });

  /** Infinity when nothing waits. */
  get nextDue(): number {
    for (;;) {
      const row = this.near.first;
      const due = row === undefined ? Number.POSITIVE_INFINITY : (this.dues[row] as number);
      const key = this.keys.first;
      if (key !== undefined && key <= 2 * due) {
        this.open(key);
      } else if (row !== undefined && this.items[row] === undefined) {
        this.near.removeFirst();
        this.discard(row);
      } else {
        return due;
      }
    }
  }

  /** Returns an id, which stays harmless once its item has gone. */
  add(due: number, item: Item): number {
    if (!Number.isFinite(due)) throw new RangeError(`A job cannot be due at ${due}.`);
    const row = this.allocate();
    this.items[row] = item;
    this.dues[row] = due;
    this.orders[row] = ++this.added;
    this.size++;
    this.place(row);
    return this.idOf(row);
  }

  get(id: number): Item | undefined {
    const row = rowOf(id);
    return this.idOf(row) === id ? this.items[row] : undefined;
  }

  /** The id of the next item due by `now`. It stays until it is removed or repeated. */
  takeDue(now: number): number | undefined {
    if (this.nextDue > now || this.near.first === undefined) return undefined;
    const row = this.near.first;
    this.near.removeFirst();
    // A row that points at itself is in no bucket.
    this.links[row] = row;
    return this.idOf(row);
  }

  /** Puts a taken item back, whole intervals after it was due and later than `now`. */
  repeat(id: number, interval: number, now: number): void {
    const row = rowOf(id);
    const due = this.dues[row] as number;
    this.dues[row] = due + interval * (Math.floor(Math.max(0, now - due) / interval) + 1);
    this.place(row);
  }

  remove(id: number): Item | undefined {
    const item = this.get(id);
    if (item === undefined) return undefined;
    const row = rowOf(id);
    this.items[row] = undefined;
    this.size--;
    if (this.links[row] === row) this.free(row);
    else if (++this.removedInBuckets > 2 * this.size + 1024) this.compact();
    return item;
  }

  private idOf(row: number): number {
    return ((this.orders[row] as number) & ORDER_MASK) * MAX_ENTRIES + row;
  }

  private place(row: number): void {
    const due = this.dues[row] as number;
    const coarseKey = 2 * COARSE_SPAN * Math.floor(due / COARSE_SPAN) - 1;
    const key = coarseKey > this.splitUpTo ? coarseKey : 2 * Math.floor(due);
    const first = this.buckets.get(key);
    if (first === undefined) {
      this.links[row] = NONE;
      this.buckets.set(key, row);
      this.keys.push(key);
    } else {
      this.links[row] = this.links[first] as number;
      this.links[first] = row;
    }
  }

  private open(key: number): void {
    const isCoarse = key % 2 !== 0;
    if (isCoarse) this.splitUpTo = Math.max(this.splitUpTo, key);
    let row = this.buckets.get(key) as number;
    this.buckets.delete(key);
    this.keys.removeFirst();
    while (row !== NONE) {
      const next = this.links[row] as number;
      if (this.items[row] === undefined) this.discard(row);
      else if (isCoarse) this.place(row);
      else this.near.push(row);
      row = next;
    }
  }

  /** Without this, setting and cancelling long timeouts would hold their rows until they were due. */
  private compact(): void {
    const rows = this.near.drain();
    for (const first of this.buckets.values()) {
      for (let row = first; row !== NONE; row = this.links[row] as number) rows.push(row);
    }
    this.buckets.clear();
    this.keys.drain();
    for (const row of rows) {
      if (this.items[row] === undefined) this.discard(row);
      else this.place(row);
    }
  }

  private discard(row: number): void {
    this.removedInBuckets--;
    this.free(row);
  }

  private free(row: number): void {
    this.links[row] = this.firstFree;
    this.firstFree = row;
  }

  private allocate(): number {
    const free = this.firstFree;
    if (free !== NONE) {
      this.firstFree = this.links[free] as number;
      return free;
    }
    const row = this.items.length;
    if (row === MAX_ENTRIES) throw new RangeError(`At most ${MAX_ENTRIES} jobs can wait.`);
    if (row === this.dues.length) {
      const length = Math.ceil(1.5 * row);
      this.dues = filled(new Float64Array(length), this.dues);
      this.orders = filled(new Int32Array(length), this.orders);
      this.links = filled(new Int32Array(length), this.links);
    }
    return row;
  }
}

function filled<Column extends Float64Array | Int32Array>(larger: Column, from: Column): Column {
  larger.set(from);
  return larger;
}
