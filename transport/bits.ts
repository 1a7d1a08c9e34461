/** Bit-level writing and reading, most significant bit first. */
import { MalformedError } from './errors.js';

/** Eight groups of seven bits hold every safe integer. */
const MAX_UINT_GROUPS = 8;

export class BitWriter {
  private buffer = new Uint8Array(64);
  private position = 0;

  get bitLength(): number {
    return this.position;
  }

  get byteLength(): number {
    return (this.position + 7) >>> 3;
  }

  /** The low `count` bits of `value`; at most 32. */
  bits(value: number, count: number): void {
    this.reserve(count);
    for (let left = count; left > 0; ) {
      const free = 8 - (this.position & 7);
      const taken = Math.min(free, left);
      left -= taken;
      const chunk = (value >>> left) & ((1 << taken) - 1);
      const index = this.position >>> 3;
      this.buffer[index] = (this.buffer[index] as number) | (chunk << (free - taken));
      this.position += taken;
    }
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
    const view = new DataView(new ArrayBuffer(8));
    view.setFloat64(0, value);
    this.bits(view.getUint32(0), 32);
    this.bits(view.getUint32(4), 32);
  }

  bytes(bytes: Uint8Array): void {
    if (this.position & 7) {
      for (const byte of bytes) this.bits(byte, 8);
      return;
    }
    this.reserve(bytes.length * 8);
    this.buffer.set(bytes, this.position >>> 3);
    this.position += bytes.length * 8;
  }

  align(): void {
    this.position = this.byteLength * 8;
  }

  /** Takes back everything written since `bitLength` had this value. */
  rewind(bitLength: number): void {
    const index = bitLength >>> 3;
    const kept = (this.buffer[index] ?? 0) & (0xff00 >>> (bitLength & 7));
    this.buffer.fill(0, index, this.byteLength);
    this.buffer[index] = kept;
    this.position = bitLength;
  }

  /** Not a copy: it is good until the next write. */
  view(): Uint8Array<ArrayBuffer> {
    return this.buffer.subarray(0, this.byteLength);
  }

  finish(): Uint8Array<ArrayBuffer> {
    return this.buffer.slice(0, this.byteLength);
  }

  private reserve(bitCount: number): void {
    const needed = (this.position + bitCount + 7) >>> 3;
    if (needed <= this.buffer.length) return;
    const grown = new Uint8Array(Math.max(needed, this.buffer.length * 4));
    grown.set(this.buffer);
    this.buffer = grown;
  }
}

/** Every method throws a `MalformedError` rather than read past the end. */
export class BitReader {
  private position = 0;

  constructor(private readonly buffer: Uint8Array) {}

  get isAtEnd(): boolean {
    return this.position === this.buffer.length * 8;
  }

  bits(count: number): number {
    this.need(count);
    let value = 0;
    for (let left = count; left > 0; ) {
      const unread = 8 - (this.position & 7);
      const taken = Math.min(unread, left);
      const byte = this.buffer[this.position >>> 3] as number;
      value = (value << taken) | ((byte >>> (unread - taken)) & ((1 << taken) - 1));
      left -= taken;
      this.position += taken;
    }
    return value >>> 0;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  uint(max: number = Number.MAX_SAFE_INTEGER): number {
    let value = 0;
    for (let group = 0; group < MAX_UINT_GROUPS; group++) {
      const byte = this.bits(8);
      value += (byte & 127) * 128 ** group;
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
    const view = new DataView(new ArrayBuffer(8));
    view.setUint32(0, this.bits(32));
    view.setUint32(4, this.bits(32));
    return view.getFloat64(0);
  }

  /** A copy, so the caller may keep it. */
  bytes(length: number): Uint8Array {
    this.need(length * 8);
    const bytes = new Uint8Array(length);
    if (this.position & 7) return bytes.map(() => this.bits(8));
    const start = this.position >>> 3;
    bytes.set(this.buffer.subarray(start, start + length));
    this.position += length * 8;
    return bytes;
  }

  align(): void {
    if (this.bits(-this.position & 7) !== 0) throw new MalformedError('padding is not zero');
  }

  /** Checks that nothing but padding is left. */
  end(): void {
    this.align();
    if (!this.isAtEnd) throw new MalformedError('bytes follow the end');
  }

  private need(bitCount: number): void {
    if (this.position + bitCount > this.buffer.length * 8) throw new MalformedError('truncated');
  }
}
