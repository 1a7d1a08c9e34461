/** One field's values over time. */
import type { Continuous } from '../schema/codecs/codec.js';

/** Before every tick. A small integer, which unlike minus infinity needs no box in an array. */
export const LONG_AGO = -(2 ** 30);

export type TrackPoint = readonly [tick: number, value: unknown];

export class Track {
  /** Tick, value, tick, value: one array, because a write's cost is the memory that it touches. */
  readonly #points: unknown[];

  /** It was `before` until `heldUntil`, and turned into `value` between then and `tick`. */
  constructor(before: unknown, value: unknown, tick: number, heldUntil: number) {
    this.#points = [
      heldUntil < tick ? Math.max(LONG_AGO, heldUntil) : LONG_AGO,
      before,
      tick,
      value,
    ];
  }

  get lastTick(): number {
    return this.#tickAt(this.#points.length - 2);
  }

  add(value: unknown, tick: number, heldUntil: number): void {
    const points = this.#points;
    const { lastTick } = this;
    if (tick <= lastTick) points[points.length - 1] = value;
    else if (lastTick < heldUntil && heldUntil < tick)
      points.push(heldUntil, points[points.length - 1], tick, value);
    else points.push(tick, value);
  }

  /** Between two points it blends, if it is given the means. */
  at(tick: number, continuous?: Continuous): unknown {
    const points = this.#points;
    const index = this.#indexAt(tick);
    const from = points[index + 1];
    const fromTick = this.#tickAt(index);
    if (!continuous || index + 2 === points.length || tick <= fromTick || fromTick === LONG_AGO)
      return from;
    const to = points[index + 3];
    return from === to
      ? from
      : continuous.shift(from, from, to, (tick - fromTick) / this.#lengthUpTo(index + 2));
  }

  /**
   * Carries on past the last point at the slower of the last two speeds, so that a single jump,
   * such as a hit on health or a teleport, is not continued.
   */
  extrapolate(tick: number, continuous: Continuous): unknown {
    const points = this.#points;
    const last = points.length - 2;
    const value = points[last + 1];
    if (last < 4) return value;
    const speedUpTo = (index: number): number =>
      continuous.distance(points[index - 1], points[index + 1]) / this.#lengthUpTo(index);
    const slower = speedUpTo(last) <= speedUpTo(last - 2) ? last : last - 2;
    const share = (tick - this.lastTick) / this.#lengthUpTo(slower);
    return continuous.shift(value, points[slower - 1], points[slower + 1], share);
  }

  /** Keeps what is needed to answer for `tick` and later. */
  forget(tick: number): void {
    const points = this.#points;
    const count = this.#indexAt(tick);
    for (let index = count; index < points.length; index++) points[index - count] = points[index];
    points.length -= count;
  }

  #tickAt(index: number): number {
    return this.#points[index] as number;
  }

  #lengthUpTo(index: number): number {
    return this.#tickAt(index) - this.#tickAt(index - 2);
  }

  /** Searched from the end, because nearly every question is about the last few ticks. */
  #indexAt(tick: number): number {
    let index = this.#points.length - 2;
    while (index > 0 && this.#tickAt(index) > tick) index -= 2;
    return index;
  }
}
