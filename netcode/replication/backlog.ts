/**
 * What one client is owed, in the order to send it. It holds marks, never values, so after a loss
 * the newest value goes out and no old state is ever sent again.
 */
import type { EntityType } from '../game/entity-type.js';
import type { Feed } from './feed.js';
import { NEVER } from './motion.js';
import type { Replica } from './replica.js';

/** One client's account of one entity. It lasts while the entity is owed, or is in a filtered view. */
export class Watch {
  /** The slots that are owed. */
  mask = 0;
  /** The whole entity is owed: a spawn if it is in view, and otherwise a removal. */
  owesAll = false;
  inView = true;
  /** No record of it can have reached the client, so it can be dropped in silence. */
  isUnheard = false;
  isQueued = false;
  /** The snapshot since which it has been owed. */
  since = 0;
  /** It has gone out in every snapshot from the first of these to the second. */
  sentSince = 0;
  sentRound = NEVER;

  constructor(
    readonly feed: Feed,
    readonly entity: Replica,
  ) {}
}

export class Line<Item> {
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
  private readonly lines: Line<Watch>[];

  constructor(private readonly types: readonly EntityType[]) {
    this.lines = types.map(() => new Line());
  }

  add(watch: Watch, round: number): void {
    if (watch.isQueued) return;
    watch.isQueued = true;
    watch.since = round;
    this.length++;
    this.lines[watch.entity.type.index]?.push(watch);
  }

  mostPressing(round: number): Watch | undefined {
    let best: Watch | undefined;
    let bestScore = 0;
    for (let index = 0; index < this.lines.length; index++) {
      const { first, length } = this.lines[index] as Line<Watch>;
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

  /** `watch` is what `mostPressing` gave. */
  remove(watch: Watch): void {
    this.length--;
    this.lines[watch.entity.type.index]?.removeFirst();
  }
}
