/**
 * A room's recent writes, in the order that they were made: a ring of numbers, in which each entry
 * leads back to the last write of the same field. A write appends to it and allocates nothing.
 */

/** An entry's numbers. The value was `BEFORE` until `FROM_TICK`, and had turned into the next by `TICK`. */
export const [TICK, FROM_TICK, PREVIOUS, BEFORE, ENTRY_SIZE] = [0, 1, 2, 3, 6];
const MIN_CAPACITY = 64;

export class HistoryLog {
  numbers: Float64Array = new Float64Array(MIN_CAPACITY * ENTRY_SIZE);
  /** For each entry, the value before it where that is not up to three numbers. */
  objects: unknown[] = new Array(MIN_CAPACITY).fill(undefined);
  /** Entries are numbered from 1, for ever. Those below this have been forgotten. */
  first = 1;
  private end = 1;
  /** Where the log ended at each `forget`. */
  private readonly marks: { readonly tick: number; readonly end: number }[] = [];

  /** Returns the new entry's number. */
  append(): number {
    if (this.end - this.first === this.objects.length) this.resize(2 * this.objects.length);
    return this.end++;
  }

  /** In `objects`; and times `ENTRY_SIZE`, in `numbers`. */
  placeOf(entry: number): number {
    return entry & (this.objects.length - 1);
  }

  /** Drops what was written up to `tick`. */
  forget(tick: number, presentTick: number): void {
    const { marks } = this;
    marks.push({ tick: presentTick, end: this.end });
    for (; marks[0] && marks[0].tick <= tick; marks.shift()) {
      for (; this.first < marks[0].end; this.first++)
        this.objects[this.placeOf(this.first)] = undefined;
    }
    const capacity = this.objects.length;
    if (capacity > MIN_CAPACITY && 8 * (this.end - this.first) < capacity)
      this.resize(capacity / 2);
  }

  private resize(capacity: number): void {
    const numbers = new Float64Array(capacity * ENTRY_SIZE);
    const objects = new Array(capacity).fill(undefined);
    for (let entry = this.first; entry < this.end; entry++) {
      const [from, to] = [this.placeOf(entry), entry & (capacity - 1)];
      objects[to] = this.objects[from];
      for (let at = 0; at < ENTRY_SIZE; at++)
        numbers[to * ENTRY_SIZE + at] = this.numbers[from * ENTRY_SIZE + at] as number;
    }
    this.numbers = numbers;
    this.objects = objects;
  }
}
