/** A list that keeps its room when it is emptied. */
export class ReusedList<Item> {
  length = 0;
  private readonly items: (Item | undefined)[] = [];

  at(index: number): Item {
    return this.items[index] as Item;
  }

  push(item: Item): void {
    this.items[this.length++] = item;
  }

  pop(): Item {
    const item = this.at(--this.length);
    this.items[this.length] = undefined;
    return item;
  }

  clear(): void {
    while (this.length > 0) this.items[--this.length] = undefined;
  }

  toArray(): Item[] {
    return this.items.slice(0, this.length) as Item[];
  }

  /** Empties it into an array of their own. */
  take(): Item[] {
    const taken = this.toArray();
    this.clear();
    return taken;
  }
}
