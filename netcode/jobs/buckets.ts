/** A timetable's buckets, found by key and taken in the order of their keys. */
import { Heap } from './heap.js';
import { NONE } from './rows.js';

/** Up to so many keys in a row are found without a look in the map. */
const RECENT_KEYS = 4096;

export class Bucket {
  size = 0;
  /** Its rows, each linked to the one before. */
  newest = NONE;
  /** Free rows that are kept for it, so that what is due together lies together in memory. */
  spare = NONE;
  isTaken = false;

  constructor(readonly key: number) {}
}

export class Buckets {
  /** Infinity when there is none. */
  firstKey = Number.POSITIVE_INFINITY;
  private readonly byKey = new Map<number, Bucket>();
  private readonly keys = new Heap();
  /** Put in order only when a bucket is taken, which keeps adding short. */
  private readonly newKeys: number[] = [];
  private recent: (Bucket | undefined)[] = Array(1).fill(undefined);

  /** Makes it if need be. */
  at(key: number): Bucket {
    const recent = this.recent[key & (this.recent.length - 1)];
    return recent !== undefined && recent.key === key && !recent.isTaken ? recent : this.find(key);
  }

  takeFirst(): Bucket {
    const bucket = this.byKey.get(this.firstKey) as Bucket;
    this.byKey.delete(bucket.key);
    for (const key of this.newKeys.splice(0)) this.keys.push(key, 0, 0);
    this.keys.removeFirst();
    this.firstKey = this.keys.firstKey;
    bucket.isTaken = true;
    return bucket;
  }

  private find(key: number): Bucket {
    let bucket = this.byKey.get(key);
    if (!bucket) {
      bucket = new Bucket(key);
      this.byKey.set(key, bucket);
      this.newKeys.push(key);
      this.firstKey = Math.min(this.firstKey, key);
      if (this.recent.length < Math.min(RECENT_KEYS, 4 * this.byKey.size))
        this.recent = Array(2 * this.recent.length).fill(undefined);
    }
    this.recent[key & (this.recent.length - 1)] = bucket;
    return bucket;
  }
}
