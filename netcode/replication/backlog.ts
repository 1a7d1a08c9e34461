/**
 * What is queued for one client, in the order to send it. It holds marks, never values, so after a loss
 * the newest value goes out and no old state is ever sent again.
 */

import type { EntityType } from '../schema/entity-type.js';
import type { EntityChannel } from './replica.js';

export class Fifo<Item> {
  length = 0;
  private items: (Item | undefined)[] = [];
  private next = 0;

  get first(): Item | undefined {
    return this.length > 0 ? this.items[this.next] : undefined;
  }

  push(item: Item): void {
    this.items[this.next + this.length++] = item;
  }

  /** A short line keeps its array, since it fills and empties in every snapshot. */
  removeFirst(): void {
    this.items[this.next++] = undefined;
    this.length--;
    if (this.next > 1024 && this.next > this.length) {
      this.items = this.items.slice(this.next, this.next + this.length);
      this.next = 0;
    } else if (this.length === 0) {
      this.next = 0;
    }
  }
}

/** A line for each entity type. Priority accumulates while a line's first waits, so none starves. */
export class Backlog {
  length = 0;
  private readonly lines: Fifo<EntityChannel>[];

  constructor(private readonly types: readonly EntityType[]) {
    this.lines = types.map(() => new Fifo());
  }

  /** Nothing in it was queued before this snapshot. */
  get oldestRound(): number {
    let oldest = Number.POSITIVE_INFINITY;
    for (const { first } of this.lines) if (first) oldest = Math.min(oldest, first.since);
    return oldest;
  }

  add(channel: EntityChannel, round: number): void {
    if (channel.isQueued) return;
    channel.isQueued = true;
    channel.since = round;
    this.length++;
    this.lines[channel.entity.type.index]?.push(channel);
  }

  mostPressing(round: number): EntityChannel | undefined {
    let best: EntityChannel | undefined;
    let bestScore = 0;
    for (let index = 0; index < this.lines.length; index++) {
      const { first, length } = this.lines[index] as Fifo<EntityChannel>;
      if (length === this.length) return first;
      if (!first) continue;
      const score = (this.types[index] as EntityType).priority * (round - first.since + 1);
      if (score > bestScore) {
        best = first;
        bestScore = score;
      }
    }
    return best;
  }

  /** `channel` is what `mostPressing` gave. */
  remove(channel: EntityChannel): void {
    this.length--;
    this.lines[channel.entity.type.index]?.removeFirst();
  }
}
