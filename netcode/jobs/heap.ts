/** A binary heap of numbers, by key and then by order. Orders are 32-bit counts, and may wrap. */
export class Heap {
  size = 0;
  /** Key, order and value, side by side, so that comparing leaves the heap for nothing. */
  private cells = new Float64Array(48);

  /** Infinity when it is empty. */
  get firstKey(): number {
    return this.size > 0 ? (this.cells[0] as number) : Number.POSITIVE_INFINITY;
  }

  get firstValue(): number {
    return (this.cells[2] as number) | 0;
  }

  push(key: number, order: number, value: number): void {
    if (3 * this.size === this.cells.length) {
      const cells = new Float64Array(2 * this.cells.length);
      cells.set(this.cells);
      this.cells = cells;
    }
    this.siftUp(this.size++, key, order, value);
  }

  /** Moves the hole to the bottom and the last entry up into it, which halves the comparisons. */
  removeFirst(): void {
    const { cells } = this;
    const size = --this.size;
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

  clear(): void {
    this.size = 0;
  }

  private siftUp(start: number, key: number, order: number, value: number): void {
    let hole = start;
    while (hole > 0 && this.precedes(key, order, (hole - 1) >> 1)) {
      this.move((hole - 1) >> 1, hole);
      hole = (hole - 1) >> 1;
    }
    this.cells[3 * hole] = key;
    this.cells[3 * hole + 1] = order;
    this.cells[3 * hole + 2] = value;
  }

  private precedes(key: number, order: number, index: number): boolean {
    const other = this.cells[3 * index] as number;
    return (
      key < other || (key === other && ((order - (this.cells[3 * index + 1] as number)) | 0) < 0)
    );
  }

  private move(from: number, to: number): void {
    const { cells } = this;
    cells[3 * to] = cells[3 * from] as number;
    cells[3 * to + 1] = cells[3 * from + 1] as number;
    cells[3 * to + 2] = cells[3 * from + 2] as number;
  }
}
