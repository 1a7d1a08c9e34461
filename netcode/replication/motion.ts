/**
 * How a field has been moving. If a client is sure to hold one of its recent values, the low bits
 * of the new one are enough: the client takes the nearest value that ends in them. Unlike a delta,
 * that needs no agreed baseline, so the same bytes serve every client.
 */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import type { Lattice } from '../game/codecs/codec.js';

/** The most snapshots back that a client's value may be from. */
export const MAX_HORIZON = 28;
export const MAX_WIDTH = 16;

export class Motion {
  /** The last snapshot in which it changed. */
  round = Number.NEGATIVE_INFINITY;
  /** It has changed in every snapshot from this one on. */
  private since = 0;
  private readonly steps: number[];
  /** The longest step of this period of `MAX_HORIZON` snapshots, and of the one before. */
  private stride = 0;
  private strideBefore = 0;

  constructor(readonly lattice: Lattice) {
    this.steps = Array.from({ length: lattice.lanes }, () => Number.NaN);
  }

  /** Returns whether the rounded value differs from the last. */
  advance(value: unknown, round: number): boolean {
    const { lattice, steps } = this;
    let longest = 0;
    for (let lane = 0; lane < steps.length; lane++) {
      const next = lattice.toSteps(value, lane);
      const step = Math.abs(next - (steps[lane] as number));
      longest = Math.max(longest, lattice.wraps ? Math.min(step, 2 ** lattice.bits - step) : step);
      steps[lane] = next;
    }
    if (longest === 0) return false;
    if (this.round !== round - 1) {
      this.since = round;
      this.stride = this.strideBefore = 0;
    } else if ((round - this.since) % MAX_HORIZON === 0) {
      this.strideBefore = this.stride;
      this.stride = longest;
    } else {
      this.stride = Math.max(this.stride, longest);
    }
    this.round = round;
    return true;
  }

  /** The bits that a lane needs for a client that has the value of `knownRound` or later; or 0. */
  widthFor(knownRound: number, round: number): number {
    if (this.round !== round || knownRound < this.since || round - knownRound > MAX_HORIZON)
      return 0;
    const reach = Math.max(this.stride, this.strideBefore) * (round - knownRound);
    if (reach >= 2 ** (MAX_WIDTH - 1)) return 0;
    // Even, so that things at similar speeds share a record's shape.
    const width = (34 - Math.clz32(reach)) & ~1;
    return width < this.lattice.bits ? width : 0;
  }

  writeLowBits(writer: BitWriter, width: number): void {
    for (const steps of this.steps) writer.bits(steps, width);
  }
}

/** `held` is undefined for an entity that the client does not have, whose bits are passed over. */
export function readLowBits(
  reader: BitReader,
  lattice: Lattice,
  width: number,
  held: unknown,
): unknown {
  const steps: number[] = [];
  for (let lane = 0; lane < lattice.lanes; lane++) {
    const near = held === undefined ? 0 : lattice.toSteps(held, lane);
    steps.push(near + (((reader.bits(width) - near) << (32 - width)) >> (32 - width)));
  }
  return held === undefined ? undefined : lattice.fromSteps(steps);
}
