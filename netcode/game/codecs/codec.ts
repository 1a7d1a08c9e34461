import type { BitReader, BitWriter } from '../../../transport/bits.js';

/** How one kind of value is checked, rounded and sent. Values are immutable. */
export interface Codec<Value = unknown> {
  /** Equal signatures mean equal bytes. It goes into the definition's hash. */
  readonly signature: string;
  readonly initial: Value;
  /** In either form, rounded or exact. */
  readonly maxBytes: number;
  /** The value to store. Throws an error that begins with `name` if it does not fit. */
  accept(value: unknown, name: string): Value;
  equals(a: Value, b: Value): boolean;
  /** What `read` gives after `write`. */
  round(value: Value): Value;
  write(writer: BitWriter, value: Value): void;
  read(reader: BitReader): Value;
  writeExact(writer: BitWriter, value: Value): void;
  readExact(reader: BitReader): Value;
  /** Absent for discrete values, which compare exactly and are never blended. */
  readonly continuous?: Continuous<Value>;
  /** The parts of a value that can be assigned in place, as in `pos.x = 1`. */
  readonly axes?: readonly string[];
}

export interface Continuous<Value = unknown> {
  readonly tolerance: number;
  distance(a: Value, b: Value): number;
  /** `base + (to - from) * share`. Interpolation, extrapolation and easing are all this. */
  shift(base: Value, from: Value, to: Value, share: number): Value;
}

/** Completes a codec whose values need no rounding. */
export function discrete<Value>(
  codec: Pick<Codec<Value>, 'signature' | 'initial' | 'maxBytes' | 'accept' | 'write' | 'read'>,
): Codec<Value> {
  return {
    equals: (a, b) => a === b,
    round: (value) => value,
    writeExact: codec.write,
    readExact: codec.read,
    ...codec,
  };
}

export function agrees(codec: Codec, a: unknown, b: unknown): boolean {
  const { continuous } = codec;
  return continuous ? continuous.distance(a, b) <= continuous.tolerance : codec.equals(a, b);
}

export function wrongKind(name: string, value: unknown, expected: string): TypeError {
  const shown = typeof value === 'string' ? JSON.stringify(value.slice(0, 40)) : describe(value);
  return new TypeError(`${name}: ${shown} is not ${expected}.`);
}

function describe(value: unknown): string {
  return typeof value === 'object' && value !== null ? 'this object' : String(value);
}
