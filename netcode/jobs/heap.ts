/**
 * A binary heap of numbers, by key and then by order. Orders are 32-bit counts, and may wrap.
 * While entries come nearly in order it stays a sorted list, from which taking the first is free.
 */

/** How far from its end an entry may belong for the list to stay sorted. */
const MAX_INSERTION_STEPS = 8;

export class Heap {
  size = 0;
  /** Key, order and value, side by side, so that comparing leaves the heap for nothing. */
  private cells = new Float64Array(48);
  private isSorted = true;
  /** Where the sorted list begins. A heap begins at 0. */
  private first = 0;

  /** Infinity when it is empty. */
  get firstKey(): number {
    return this.size > 0 ? (this.cells[3 * this.first] as number) : Number.POSITIVE_INFINITY;
  }

  get firstValue(): number {
    return (this.cells[3 * this.first + 2] as number) | 0;
  }

  push(key: number, order: number, value: number): void {
    if (3 * (this.first + this.size) === this.cells.length) this.makeRoom();
    let hole = this.first + this.size++;
    if (this.isSorted) {
      const furthest = hole - MAX_INSERTION_STEPS;
      if (furthest < this.first || !this.precedes(key, order, furthest)) {
        while (hole > this.first && this.precedes(key, order, hole - 1))
          this.move(hole - 1, hole--);
        this.put(hole, key, order, value);
        return;
      }
      // A sorted list is already a heap.
      this.cells.copyWithin(0, 3 * this.first, 3 * hole);
      this.first = 0;
      this.isSorted = false;
    }
    this.siftUp(this.size - 1, key, order, value);
  }

  removeFirst(): void {
    if (--this.size === 0) this.clear();
    else if (this.isSorted) this.first++;
    else this.fillRoot();
  }

  clear(): void {
    this.size = this.first = 0;
    this.isSorted = true;
  }

  private makeRoom(): void {
    const entries = this.cells.subarray(3 * this.first);
    if (this.first < this.size) this.cells = new Float64Array(2 * this.cells.length);
    this.cells.set(entries);
    this.first = 0;
  }

  /** Moves the hole to the bottom and the last entry up into it, which halves the comparisons. */
  private fillRoot(): void {
    const { cells, size } = this;
    let hole = 0;
    for (let child = 1; child < size; child = 2 * hole + 1) {
      const sibling = 3 * child + 3;
      if (
        child + 1 < size &&
        this.precedes(cells[sibling] as number, cells[sibling + 1] as number, child)
      )
        child++;
      this.move(child, hole);
      hole = child;
    }
    const last = 3 * size;
    this.siftUp(hole, cells[last] as number, cells[last + 1] as number, cells[last + 2] as number);
  }

  private siftUp(start: number, key: number, order: number, value: number): void {
    let hole = start;
    while (hole > 0 && this.precedes(key, order, (hole - 1) >> 1)) {
      this.move((hole - 1) >> 1, hole);
      hole = (hole - 1) >> 1;
    }
    this.put(hole, key, order, value);
  }

  private precedes(key: number, order: number, index: number): boolean {
    const other = this.cells[3 * index] as number;
    const isOlder = ((order - (this.cells[3 * index + 1] as number)) | 0) < 0;
    return key === other ? isOlder : key < other;
  }

  private put(index: number, key: number, order: number, value: number): void {
    const { cells } = this;
    cells[3 * index] = key;
    cells[3 * index + 1] = order;
    cells[3 * index + 2] = value;
  }

  private move(from: number, to: number): void {
    const { cells } = this;
    cells[3 * to] = cells[3 * from] as number;
    cells[3 * to + 1] = cells[3 * from + 1] as number;
    cells[3 * to + 2] = cells[3 * from + 2] as number;
  }
}
