/** A binary heap of numbers. */
export class Heap {
  private readonly items: number[] = [];

  constructor(private readonly precedes: (a: number, b: number) => boolean) {}

  get first(): number | undefined {
    return this.items.length > 0 ? this.items[0] : undefined;
  }

  push(item: number): void {
    const { items } = this;
    let index = items.length;
    while (index > 0) {
      const parent = items[(index - 1) >> 1] as number;
      if (!this.precedes(item, parent)) break;
      items[index] = parent;
      index = (index - 1) >> 1;
    }
    items[index] = item;
  }

  removeFirst(): void {
    const { items } = this;
    const last = items.pop() as number;
    if (items.length === 0) return;
    let index = 0;
    for (let child = 1; child < items.length; child = 2 * index + 1) {
      const hasSibling = child + 1 < items.length;
      if (hasSibling && this.precedes(items[child + 1] as number, items[child] as number)) child++;
      if (!this.precedes(items[child] as number, last)) break;
      items[index] = items[child] as number;
      index = child;
    }
    items[index] = last;
  }

  /** Empties the heap, and returns what it held in no order. */
  drain(): number[] {
    return this.items.splice(0);
  }
}
