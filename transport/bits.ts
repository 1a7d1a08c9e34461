/** Bit-level writing and reading, most significant bit first. */
import { MalformedError } from './errors.js';
import { LIMITS } from './limits.js';

/** Eight groups of seven bits hold every safe integer. */
const MAX_UINT_GROUPS = 8;
const FLOAT = new DataView(new ArrayBuffer(8));

export class BitWriter {
  #buffer: Uint8Array<ArrayBuffer>;
  /** Where the bytes that `take` has not handed out begin. */
  #start = 0;
  #position = 0;
  /** By length, the packet-sized views given since the last `take`, so that each is made once. */
  #views: Uint8Array<ArrayBuffer>[] | undefined;
  readonly #blockBytes: number;

  /** With a large block, many `take`s share one allocation, which costs more than their bytes. */
  constructor(blockBytes = 64) {
    this.#blockBytes = blockBytes;
    this.#buffer = new Uint8Array(blockBytes);
  }

  get bitLength(): number {
    return this.#position;
  }

  get byteLength(): number {
    return (this.#position + 7) >>> 3;
  }

  /** The low `count` bits of `value`; at most 32. */
  bits(value: number, count: number): void {
    if (count > 24) {
      this.bits(value >>> 16, count - 16);
      this.bits(value, 16);
      return;
    }
    this.#reserve(4);
    const buffer = this.#buffer;
    const position = this.#position;
    const index = this.#start + (position >>> 3);
    const used = position & 7;
    const word = (value & ((1 << count) - 1)) << (32 - used - count);
    buffer[index] = ((buffer[index] as number) & (0xff00 >>> used)) | (word >>> 24);
    buffer[index + 1] = word >>> 16;
    buffer[index + 2] = word >>> 8;
    buffer[index + 3] = word;
    this.#position = position + count;
  }

  /** Returns `value`, so that an optional part reads `if (writer.flag(present))` on both sides. */
  flag(value: boolean): boolean {
    this.bits(value ? 1 : 0, 1);
    return value;
  }

  /** Seven bits at a time, lowest first, each group led by a "more follows" bit. */
  uint(value: number): void {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.bits(128 + (rest % 128), 8);
    this.bits(rest, 8);
  }

  /** Zigzag, so that small negative numbers stay short. */
  int(value: number): void {
    this.uint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  float64(value: number): void {
    FLOAT.setFloat64(0, value);
    this.bits(FLOAT.getInt32(0), 32);
    this.bits(FLOAT.getInt32(4), 32);
  }

  bytes(bytes: Uint8Array): void {
    if (this.#position & 7) {
      for (const byte of bytes) this.bits(byte, 8);
      return;
    }
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#start + (this.#position >>> 3));
    this.#position += bytes.length * 8;
  }

  align(): void {
    if (this.#position & 7) this.bits(0, -this.#position & 7);
  }

  /** Takes back everything written since `bitLength` had this value. */
  rewind(bitLength: number): void {
    this.#position = bitLength;
  }

  /** What has been written, padded to a byte. It is good until the next write. */
  view(): Uint8Array<ArrayBuffer> {
    this.align();
    if (this.byteLength > LIMITS.packetBytes) return this.#written();
    this.#views ??= [];
    this.#views[this.byteLength] ??= this.#written();
    return this.#views[this.byteLength] as Uint8Array<ArrayBuffer>;
  }

  /** What has been written, to keep. The writer starts again. */
  take(): Uint8Array<ArrayBuffer> {
    this.align();
    const bytes = this.#written();
    this.#start += bytes.length;
    this.#position = 0;
    this.#views = undefined;
    return bytes;
  }

  #written(): Uint8Array<ArrayBuffer> {
    return this.#buffer.subarray(this.#start, this.#start + this.byteLength);
  }

  #reserve(bytes: number): void {
    if (this.#start + (this.#position >>> 3) + bytes > this.#buffer.length) this.#grow(bytes);
  }

  #grow(bytes: number): void {
    const grown = new Uint8Array(Math.max(this.#blockBytes, 2 * (this.byteLength + bytes)));
    grown.set(this.#written());
    this.#buffer = grown;
    this.#start = 0;
    this.#views = undefined;
  }
}

/** Every method throws a `MalformedError` rather than read past the end. */
export class BitReader {
  #position = 0;
  #buffer: Uint8Array;

  constructor(buffer: Uint8Array) {
    this.#buffer = buffer;
  }

  /** Starts again, on other bytes. */
  reset(buffer: Uint8Array): void {
    this.#buffer = buffer;
    this.#position = 0;
  }

  get isAtEnd(): boolean {
    return this.#position === this.#buffer.length * 8;
  }

  bits(count: number): number {
    this.#need(count);
    let value = 0;
    for (let left = count; left > 0; ) {
      const unread = 8 - (this.#position & 7);
      const taken = Math.min(unread, left);
      const byte = this.#buffer[this.#position >>> 3] as number;
      value = (value << taken) | ((byte >>> (unread - taken)) & ((1 << taken) - 1));
      left -= taken;
      this.#position += taken;
    }
    return value >>> 0;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  uint(max: number = Number.MAX_SAFE_INTEGER): number {
    let value = 0;
    for (let group = 0, scale = 1; group < MAX_UINT_GROUPS; group++, scale *= 128) {
      const byte = this.bits(8);
      value += (byte & 127) * scale;
      if (value > max) break;
      if (byte < 128) return value;
    }
    throw new MalformedError(`a number is over ${max}`);
  }

  int(): number {
    const zigzag = this.uint();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  float64(): number {
    FLOAT.setInt32(0, this.bits(32));
    FLOAT.setInt32(4, this.bits(32));
    return FLOAT.getFloat64(0);
  }

  /** A copy, so the caller may keep it. */
  bytes(length: number): Uint8Array {
    this.#need(length * 8);
    const bytes = new Uint8Array(length);
    if (this.#position & 7) return bytes.map(() => this.bits(8));
    const start = this.#position >>> 3;
    bytes.set(this.#buffer.subarray(start, start + length));
    this.#position += length * 8;
    return bytes;
  }

  align(): void {
    if (this.bits(-this.#position & 7) !== 0) throw new MalformedError('padding is not zero');
  }

  /** Checks that nothing but padding is left. */
  end(): void {
    this.align();
    if (!this.isAtEnd) throw new MalformedError('bytes follow the end');
  }

  #need(bitCount: number): void {
    if (this.#position + bitCount > this.#buffer.length * 8) throw new MalformedError('truncated');
  }
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
