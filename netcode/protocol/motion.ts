/**
 * How an entity's fields have been moving. If a client is sure to hold one of a field's recent
 * values, the low bits of the new one are enough: the client takes the nearest value that ends in
 * them. Unlike a delta, that needs no agreed baseline, so the same bytes serve every client.
 */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import type { Quantizer } from '../schema/codecs/codec.js';

/** The most snapshots back that a client's value may be from. */
export const MAX_HORIZON = 28;
const MAX_WIDTH = 16;
/** Before every round. A small integer, which unlike minus infinity needs no box in an object. */
export const NEVER = -(2 ** 30);

/** A field's seven numbers start at `row` in this array, and are NaN until it first changes. */
export type Motion = Float64Array;

/** The last snapshot in which the field changed. */
const ROUND = 0;
/** It has changed in every snapshot from this one on. */
const SINCE = 1;
/** Its longest step of this period of `MAX_HORIZON` snapshots, and of the one before. */
const STRIDE = 2;
const STRIDE_BEFORE = 3;
/** Its rounded value, in up to three lanes. */
const STEPS = 4;

/** `steps` is the rounded value, by lane. Returns whether it differs from the last. */
export function advance(
  motion: Motion,
  row: number,
  quantizer: Quantizer,
  steps: Float64Array,
  round: number,
): boolean {
  let longest = 0;
  for (let lane = 0; lane < quantizer.lanes; lane++) {
    const next = steps[lane] as number;
    const step = Math.abs(next - (motion[row + STEPS + lane] as number));
    longest = Math.max(
      longest,
      quantizer.wraps ? Math.min(step, (1 << quantizer.bits) - step) : step,
    );
    motion[row + STEPS + lane] = next;
  }
  if (longest === 0) return false;
  if (motion[row + ROUND] !== round - 1) {
    motion[row + SINCE] = round;
    motion[row + STRIDE] = motion[row + STRIDE_BEFORE] = 0;
  } else if (((round - (motion[row + SINCE] as number)) | 0) % MAX_HORIZON === 0) {
    motion[row + STRIDE_BEFORE] = motion[row + STRIDE] as number;
    motion[row + STRIDE] = longest;
  } else {
    motion[row + STRIDE] = Math.max(motion[row + STRIDE] as number, longest);
  }
  motion[row + ROUND] = round;
  return true;
}

export function hasChangedSince(motion: Motion, row: number, round: number): boolean {
  return (motion[row + ROUND] as number) > round;
}

/** The bits that a lane needs for a client that has the value of `knownRound` or later; or 0. */
export function widthFor(motion: Motion, row: number, knownRound: number, round: number): number {
  if (round - knownRound > MAX_HORIZON) return 0;
  if (motion[row + ROUND] !== round || knownRound < (motion[row + SINCE] as number)) return 0;
  const reach =
    Math.max(motion[row + STRIDE] as number, motion[row + STRIDE_BEFORE] as number) *
    (round - knownRound);
  // Even, so that things at similar speeds share a record's shape.
  return reach < 1 << (MAX_WIDTH - 1) ? (34 - Math.clz32(reach)) & ~1 : 0;
}

/** Writes the whole value, as its codec would. False if the field has never changed, and is not here. */
export function writeSteps(
  writer: BitWriter,
  motion: Motion,
  row: number,
  quantizer: Quantizer,
): boolean {
  if (Number.isNaN(motion[row + ROUND] as number)) return false;
  for (let lane = 0; lane < quantizer.lanes; lane++)
    quantizer.writeSteps(writer, motion[row + STEPS + lane] as number);
  return true;
}

export function writeLowBits(
  writer: BitWriter,
  motion: Motion,
  row: number,
  lanes: number,
  width: number,
): void {
  let lane = 0;
  if (lanes > 1) {
    const y = (motion[row + STEPS + 1] as number) & ((1 << width) - 1);
    writer.bits(((motion[row + STEPS] as number) << width) | y, 2 * width);
    lane = 2;
  }
  for (; lane < lanes; lane++) writer.bits((motion[row + STEPS + lane] as number) | 0, width);
}

/** `held` is undefined for an entity that the client does not have, whose bits are passed over. */
export function readLowBits(
  reader: BitReader,
  quantizer: Quantizer,
  width: number,
  held: unknown,
): unknown {
  const steps: number[] = [];
  for (let lane = 0; lane < quantizer.lanes; lane++) {
    const near = held === undefined ? 0 : quantizer.toSteps(held, lane);
    steps.push(near + (((reader.bits(width) - near) << (32 - width)) >> (32 - width)));
  }
  return held === undefined ? undefined : quantizer.fromSteps(steps);
}
