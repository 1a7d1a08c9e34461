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

export function readInputs(reader: BitReader, count: number): Uint8Array[] {
  const inputs: Uint8Array[] = [];
  let previous = NO_INPUT;
  while (inputs.length < count) {
    // A repeat costs its sender one bit, so it must not cost us a copy.
    if (!reader.flag()) {
      inputs.push(previous);
      continue;
    }
    const length = reader.flag() ? reader.bits(8) : previous.length;
    if (length > LIMITS.inputBytes) throw new MalformedError('an input is too long');
    const input = new Uint8Array(length);
    for (let i = 0; i < length; i++) {
      input[i] = reader.flag() ? reader.bits(8) : (previous[i] ?? 0);
    }
    inputs.push(input);
    previous = input;
  }
  return inputs;
}
