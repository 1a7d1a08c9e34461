/** One field's values over time. */
import type { Continuous } from '../game/codecs/codec.js';

export class Track {
  private readonly ticks: number[] = [Number.NEGATIVE_INFINITY];
  private readonly values: unknown[];

  constructor(before: unknown) {
    this.values = [before];
  }

  get lastTick(): number {
    return this.ticks.at(-1) as number;
  }

  /** The old value held until `heldUntil`, and turned into this one between then and `tick`. */
  add(value: unknown, tick: number, heldUntil: number): void {
    if (tick <= this.lastTick) {
      this.values[this.values.length - 1] = value;
      return;
    }
    if (this.lastTick < heldUntil && heldUntil < tick) this.push(this.values.at(-1), heldUntil);
    this.push(value, tick);
  }

  /** Between two points it blends, if it is given the means. */
  at(tick: number, continuous?: Continuous): unknown {
    const index = this.indexAt(tick);
    const from = this.values[index];
    const fromTick = this.ticks[index] as number;
    const toTick = this.ticks[index + 1];
    const to = this.values[index + 1];
    if (!continuous || toTick === undefined || from === to || tick <= fromTick) return from;
    if (!Number.isFinite(fromTick)) return from;
    return continuous.shift(from, from, to, (tick - fromTick) / (toTick - fromTick));
  }

  /**
   * Carries on past the last point at the slower of the last two speeds, so that a single jump,
   * such as a hit on health or a teleport, is not continued.
   */
  extrapolate(tick: number, continuous: Continuous): unknown {
    const last = this.ticks.length - 1;
    const value = this.values[last];
    if (last < 3) return value;
    const speedUpTo = (index: number): number =>
      continuous.distance(this.values[index - 1], this.values[index]) / this.lengthUpTo(index);
    const slower = speedUpTo(last) <= speedUpTo(last - 1) ? last : last - 1;
    const share = (tick - this.lastTick) / this.lengthUpTo(slower);
    return continuous.shift(value, this.values[slower - 1], this.values[slower], share);
  }

  /** Keeps what is needed to answer for `tick` and later. */
  forget(tick: number): void {
    const count = this.indexAt(tick);
    this.ticks.splice(0, count);
    this.values.splice(0, count);
  }

  private push(value: unknown, tick: number): void {
    this.ticks.push(tick);
    this.values.push(value);
  }

  private lengthUpTo(index: number): number {
    return (this.ticks[index] as number) - (this.ticks[index - 1] as number);
  }

  /** Searched from the end, because nearly every question is about the last few ticks. */
  private indexAt(tick: number): number {
    let index = this.ticks.length - 1;
    while (index > 0 && (this.ticks[index] as number) > tick) index--;
    return index;
  }
}
