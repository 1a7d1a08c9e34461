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

/** One row of numbers for each slot, all in one array, because the cost is the memory touched. */
export type Motion = number[];

/** The last snapshot in which the field changed. */
const ROUND = 0;
/** It has changed in every snapshot from this one on. */
const SINCE = 1;
/** Its longest step of this period of `MAX_HORIZON` snapshots, and of the one before. */
const STRIDE = 2;
const STRIDE_BEFORE = 3;
/** Its rounded value, in up to three lanes. */
const STEPS = 4;
const ROW = 7;

const at = (motion: Motion, index: number): number => motion[index] as number;

/** Returns whether the rounded value differs from the last. */
export function advance(
  motion: Motion,
  slot: number,
  quantizer: Quantizer,
  value: unknown,
  round: number,
): boolean {
  const row = ROW * slot;
  while (motion.length < row + ROW) motion.push(Number.NaN);
  let longest = 0;
  for (let lane = 0; lane < quantizer.lanes; lane++) {
    const next = quantizer.toSteps(value, lane);
    const step = Math.abs(next - at(motion, row + STEPS + lane));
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
  } else if (((round - at(motion, row + SINCE)) | 0) % MAX_HORIZON === 0) {
    motion[row + STRIDE_BEFORE] = at(motion, row + STRIDE);
    motion[row + STRIDE] = longest;
  } else {
    motion[row + STRIDE] = Math.max(at(motion, row + STRIDE), longest);
  }
  motion[row + ROUND] = round;
  return true;
}

export function hasChangedSince(motion: Motion, slot: number, round: number): boolean {
  return ROW * slot < motion.length && at(motion, ROW * slot + ROUND) > round;
}

/** The bits that a lane needs for a client that has the value of `knownRound` or later; or 0. */
export function widthFor(motion: Motion, slot: number, knownRound: number, round: number): number {
  const row = ROW * slot;
  if (round - knownRound > MAX_HORIZON || row >= motion.length) return 0;
  if (motion[row + ROUND] !== round || knownRound < at(motion, row + SINCE)) return 0;
  const reach =
    Math.max(at(motion, row + STRIDE), at(motion, row + STRIDE_BEFORE)) * (round - knownRound);
  // Even, so that things at similar speeds share a record's shape.
  return reach < 1 << (MAX_WIDTH - 1) ? (34 - Math.clz32(reach)) & ~1 : 0;
}

export function writeLowBits(
  writer: BitWriter,
  motion: Motion,
  slot: number,
  lanes: number,
  width: number,
): void {
  for (let lane = 0; lane < lanes; lane++)
    writer.bits(at(motion, ROW * slot + STEPS + lane) | 0, width);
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
