/**
 * Items in order of due time, then of arrival. Adding one is a push onto a bucket: a coarse one
 * for the far future, split into fine ones when it comes near. Only the next fine bucket is ever
 * sorted. A removed item's row stays where it is until it is reached.
 */
import { type Bucket, Buckets } from './buckets.js';
import { Heap } from './heap.js';
import { LINK, MAX_ROWS, NONE, ORDER, Rows } from './rows.js';

const COARSE_SPAN = 1024;
/** Bucket keys stay whole numbers. In milliseconds it is 35,000 years. */
const MAX_DUE = 2 ** 50;
/** With the row, an id fits a double. */
const ORDER_MASK = (1 << 29) - 1;
/** The link of a row that `takeDue` has given out. */
const TAKEN = -2;
/** The most rows that a busy bucket sets aside at a time. */
const MAX_SPARE_ROWS = 32;
/** A bucket is sorted roughly into at most this many parts, which leaves the heap little to do. */
const MAX_PARTS = 2048;

const rowOf = (id: number): number => id & (MAX_ROWS - 1);

/** By part, the first of its rows, while a bucket is being sorted. */
const parts = new Int32Array(MAX_PARTS + 1).fill(NONE);

export class Timetable<Item, Owner = undefined> {
  size = 0;
  private readonly rows = new Rows<Item, Owner>();
  private added = 0;
  private removedRows = 0;

  /** A bucket's key is twice its start, less one if it is coarse, so that it sorts first. */
  private buckets = new Buckets();
  /** No coarse bucket is made with a key up to this, as it would soon be split. */
  private fineUpTo = Number.NEGATIVE_INFINITY;
  private readonly near = new Heap();

  /** Infinity when nothing waits. */
  get nextDue(): number {
    const { near, buckets } = this;
    for (;;) {
      const due = near.firstKey;
      if (buckets.firstKey <= 2 * Math.min(due, MAX_DUE)) {
        this.open(buckets.takeFirst());
      } else if (near.size > 0 && this.rows.itemAt(near.firstValue) === undefined) {
        this.reclaim(near.firstValue);
        near.removeFirst();
      } else {
        return due;
      }
    }
  }

  /** Returns an id, which stays harmless once its item has gone. */
  add(due: number, item: Item, owner?: Owner): number {
    if (!(Math.abs(due) <= MAX_DUE)) throw new RangeError(`A job cannot be due at ${due}.`);
    const { rows } = this;
    if (this.size === 0) this.fineUpTo = 2 * (due + COARSE_SPAN);
    const bucket = this.bucketFor(due);
    if (bucket.spare === NONE)
      bucket.spare = rows.allocate(Math.min(MAX_SPARE_ROWS, 1 + (bucket.size >> 2)));
    const row = bucket.spare;
    bucket.spare = rows.integers[4 * row + LINK] as number;
    this.added = (this.added + 1) | 0;
    rows.integers[4 * row + ORDER] = this.added;
    rows.dues[2 * row] = due;
    rows.put(row, item, owner);
    this.size++;
    this.link(row, bucket);
    return this.idOf(row);
  }

  get(id: number): Item | undefined {
    const row = rowOf(id);
    return this.idOf(row) === id ? this.rows.itemAt(row) : undefined;
  }

  ownerOf(id: number): Owner {
    return this.rows.ownerAt(rowOf(id));
  }

  dueOf(id: number): number {
    return this.rows.dues[2 * rowOf(id)] as number;
  }

  /** The id of the next item due by `now`. It stays until it is removed or repeated. */
  takeDue(now: number): number | undefined {
    if (this.nextDue > now || this.near.size === 0) return undefined;
    const row = this.near.firstValue;
    this.near.removeFirst();
    this.rows.integers[4 * row + LINK] = TAKEN;
    return this.idOf(row);
  }

  /** Puts a taken item back, whole intervals after it was due and later than `now`. */
  repeat(id: number, interval: number, now: number): void {
    const due = this.dueOf(id);
    const next = due + interval * (Math.floor(Math.max(0, now - due) / interval) + 1);
    // Rounding can land it on `now` itself, where it would be taken again at once.
    this.rows.dues[2 * rowOf(id)] = next > now ? next : now + interval;
    this.place(rowOf(id));
  }

  remove(id: number): Item | undefined {
    const item = this.get(id);
    if (item === undefined) return undefined;
    const { rows } = this;
    const row = rowOf(id);
    rows.put(row, undefined, undefined);
    this.size--;
    if (rows.integers[4 * row + LINK] === TAKEN) rows.free(row);
    else if (++this.removedRows > 0.75 * rows.count + 1024) this.compact();
    return item;
  }

  private idOf(row: number): number {
    return ((this.rows.integers[4 * row + ORDER] as number) & ORDER_MASK) * MAX_ROWS + row;
  }

  private bucketFor(due: number): Bucket {
    const coarseKey = 2 * COARSE_SPAN * Math.floor(due / COARSE_SPAN) - 1;
    const fineKey = 2 * Math.floor(due);
    return this.buckets.at(coarseKey > this.fineUpTo ? coarseKey : fineKey);
  }

  private place(row: number): void {
    this.link(row, this.bucketFor(this.rows.dues[2 * row] as number));
  }

  private link(row: number, bucket: Bucket): void {
    this.rows.integers[4 * row + LINK] = bucket.newest;
    bucket.newest = row;
    bucket.size++;
  }

  private open(bucket: Bucket): void {
    const { integers } = this.rows;
    for (let row = bucket.spare; row !== NONE; ) {
      const next = integers[4 * row + LINK] as number;
      this.rows.free(row);
      row = next;
    }
    this.fineUpTo = Math.max(this.fineUpTo, bucket.key + 2 * COARSE_SPAN);
    const isCoarse = (bucket.key & 1) === 1;
    const partCount = isCoarse ? 0 : Math.min(MAX_PARTS, bucket.size);
    this.sortRoughly(bucket, partCount);
    if (isCoarse) this.split();
    else this.bringNear(partCount);
  }

  /** Deals its rows into `parts` by the fraction of their due time. Each part has the oldest first. */
  private sortRoughly(bucket: Bucket, partCount: number): void {
    const { dues, integers } = this.rows;
    for (let row = bucket.newest; row !== NONE; ) {
      const next = integers[4 * row + LINK] as number;
      if (this.rows.itemAt(row) === undefined) {
        this.reclaim(row);
      } else {
        const due = dues[2 * row] as number;
        const part = ((due - Math.floor(due)) * partCount) | 0;
        integers[4 * row + LINK] = parts[part] as number;
        parts[part] = row;
      }
      row = next;
    }
  }

  private split(): void {
    for (let row = parts[0] as number; row !== NONE; row = parts[0] as number) {
      parts[0] = this.rows.integers[4 * row + LINK] as number;
      this.place(row);
    }
  }

  private bringNear(partCount: number): void {
    const { dues, integers } = this.rows;
    for (let part = 0; part <= partCount; part++) {
      for (let row = parts[part] as number; row !== NONE; row = integers[4 * row + LINK] as number)
        this.near.push(dues[2 * row] as number, integers[4 * row + ORDER] as number, row);
      parts[part] = NONE;
    }
  }

  /** Without this, setting and cancelling long timeouts would hold their rows until they were due. */
  private compact(): void {
    const { rows } = this;
    this.buckets = new Buckets();
    this.near.clear();
    this.removedRows = 0;
    rows.freeAllEmpty();
    for (let row = 0; row < rows.count; row++)
      if (rows.itemAt(row) !== undefined && rows.integers[4 * row + LINK] !== TAKEN)
        this.place(row);
  }

  private reclaim(row: number): void {
    this.removedRows--;
    this.rows.free(row);
  }
}
