/**
 * Codes an input against the one before it, so that a repeated input costs one bit.
 *
 *   differs:1 [ resized:1 [length:8]  { byteDiffers:1 [byte:8] } x length ]
 */
import type { BitReader, BitWriter } from '../bits.js';
import { MalformedError } from '../errors.js';
import { LIMITS } from '../limits.js';

/** What the first input of a packet is coded against. */
export const NO_INPUT: Uint8Array = new Uint8Array(0);

export interface ArrivedInput {
  bytes: Uint8Array;
  /** What the application made of it when it checked it. */
  checked: unknown;
}

export function codedInputBits(input: Uint8Array, previous: Uint8Array): number {
  let changedBytes = 0;
  for (let i = 0; i < input.length; i++) if (input[i] !== (previous[i] ?? 0)) changedBytes++;
  const resized = input.length !== previous.length;
  if (!resized && changedBytes === 0) return 1;
  return 2 + (resized ? 8 : 0) + input.length + 8 * changedBytes;
}

export function writeInputs(writer: BitWriter, inputs: readonly Uint8Array[]): void {
  let previous = NO_INPUT;
  for (const input of inputs) {
    if (writer.flag(codedInputBits(input, previous) > 1)) {
      if (writer.flag(input.length !== previous.length)) writer.bits(input.length, 8);
      for (let i = 0; i < input.length; i++) {
        if (writer.flag(input[i] !== (previous[i] ?? 0))) writer.bits(input[i] as number, 8);
      }
    }
    previous = input;
  }
}

/** The input being read, which begins as the one before it. */
const current = new Uint8Array(LIMITS.inputBytes);

/** Fills `inputs` from `firstWanted` on. The peer repeats the rest, so they are read and not kept. */
export function readInputs(
  reader: BitReader,
  count: number,
  firstWanted: number,
  inputs: ArrivedInput[],
): void {
  let length = 0;
  // A repeat costs its sender one bit, so it must not cost us a copy.
  let bytes: Uint8Array | undefined;
  for (let index = 0; index < count; index++) {
    if (reader.flag()) {
      const lastLength = length;
      if (reader.flag()) length = reader.bits(8);
      if (length > LIMITS.inputBytes) throw new MalformedError('an input is too long');
      for (let i = 0; i < length; i++) {
        if (reader.flag()) current[i] = reader.bits(8);
        else if (i >= lastLength) current[i] = 0;
      }
      bytes = undefined;
    }
    if (index < firstWanted) continue;
    bytes ??= current.slice(0, length);
    inputs[index] = { bytes, checked: undefined };
  }
}
