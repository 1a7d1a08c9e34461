/**
 * What is too large for a packet goes in fragments, and takes effect once all have come.
 *
 *   fragment   lane:4  generation:1  index:10  last:10  length:8  bytes      length is less one
 *
 * A lane carries one transfer at a time, and its generation flips with each.
 */
import type { BitReader } from '../../transport/bits.js';

export const LANES = 16;
/** This lane carries the own avatar's part of a header. The others carry a run of one record. */
export const AVATAR_LANE = 0;
export const FRAGMENT_BYTES = 256;
export const FRAGMENT_INDEX_BITS = 10;

interface Lane {
  readonly generation: number;
  readonly fragments: Uint8Array[];
  missing: number;
}

export class Reassembly {
  readonly #lanes: Lane[] = [];

  /** Returns the transfer that this fragment completes. One that comes again completes nothing. */
  read(reader: BitReader): { lane: number; bytes: Uint8Array } | undefined {
    const lane = reader.bits(4);
    const generation = reader.bits(1);
    const index = reader.bits(FRAGMENT_INDEX_BITS);
    const missing = reader.bits(FRAGMENT_INDEX_BITS) + 1;
    const bytes = reader.bytes(reader.bits(8) + 1);
    if (this.#lanes[lane]?.generation !== generation)
      this.#lanes[lane] = { generation, fragments: [], missing };
    const held = this.#lanes[lane] as Lane;
    if (held.fragments[index]) return undefined;
    held.fragments[index] = bytes;
    if (--held.missing !== 0) return undefined;
    return { lane, bytes: Uint8Array.from(held.fragments.flatMap((part) => [...part])) };
  }
}
