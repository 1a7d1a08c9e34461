/** A timetable's entries, as rows of one buffer, so that a million give the collector little to trace. */

export const NONE = -1;
export const MAX_ROWS = 1 << 24;
const FIRST_ROWS = 16;
/** Items lie in pages, as growing one long array would copy it again and again. */
const PAGE_BITS = 14;
const PAGE_ROWS = 1 << PAGE_BITS;

/** A row is 16 bytes, so that it takes one trip to memory: the due time, then these two integers. */
export const ORDER = 2;
/** The next row of the list that it is in: a bucket's, or one of free rows. */
export const LINK = 3;

export class Rows<Item, Owner> {
  /** How many have ever been handed out. */
  count = 0;
  /** A row's is at `2 * row`. Both views are replaced when the buffer grows. */
  dues = new Float64Array(0);
  /** A row's begin at `4 * row`. */
  integers = new Int32Array(0);
  /** Each row's item and then its owner. */
  private readonly pages: (Item | Owner | undefined)[][] = [];
  private capacity = 0;
  private firstFree = NONE;

  itemAt(row: number): Item | undefined {
    return this.pages[row >> PAGE_BITS]?.[2 * (row & (PAGE_ROWS - 1))] as Item | undefined;
  }

  ownerAt(row: number): Owner {
    return this.pages[row >> PAGE_BITS]?.[2 * (row & (PAGE_ROWS - 1)) + 1] as Owner;
  }

  put(row: number, item: Item | undefined, owner: Owner | undefined): void {
    const page = this.pages[row >> PAGE_BITS] as (Item | Owner | undefined)[];
    const slot = 2 * (row & (PAGE_ROWS - 1));
    page[slot] = item;
    page[slot + 1] = owner;
  }

  /** Returns the first of a list of so many free rows. */
  allocate(count: number): number {
    let first = NONE;
    for (let i = 0; i < count; i++) {
      let row = this.firstFree;
      if (row === NONE) {
        if (this.count === this.capacity) this.grow();
        row = this.count++;
      } else {
        this.firstFree = this.integers[4 * row + LINK] as number;
      }
      this.integers[4 * row + LINK] = first;
      first = row;
    }
    return first;
  }

  free(row: number): void {
    this.integers[4 * row + LINK] = this.firstFree;
    this.firstFree = row;
  }

  /** Forgets which were free before, and frees every row that has no item. */
  freeAllEmpty(): void {
    this.firstFree = NONE;
    for (let row = 0; row < this.count; row++) if (this.itemAt(row) === undefined) this.free(row);
  }

  private grow(): void {
    const { count } = this;
    if (count === MAX_ROWS) throw new RangeError(`At most ${MAX_ROWS} jobs can wait.`);
    this.capacity += Math.min(PAGE_ROWS, Math.max(FIRST_ROWS, count));
    const index = count >> PAGE_BITS;
    const page = Array(2 * (this.capacity - index * PAGE_ROWS)).fill(undefined);
    this.pages[index] = Object.assign(page, this.pages[index]);
    if (2 * this.capacity <= this.dues.length) return;
    const integers = new Int32Array(4 * Math.max(FIRST_ROWS, 2 * count));
    integers.set(this.integers);
    this.integers = integers;
    this.dues = new Float64Array(integers.buffer);
  }
}
