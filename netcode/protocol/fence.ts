/**
 * Messages travel apart from state, and may overtake it. A fence says how many of them the client's
 * state has caught up with.
 *
 *   fence   due:uint  more:uint  count:6  { gap:uint } x count
 *
 * The first `due` messages may be heard. So may `more` after them, if the client has the packets that
 * are named: each by how far its number is below the one before, starting from this packet's.
 */
import type { BitReader } from '../../transport/bits.js';

/** A message waits no longer for its state. */
export const MAX_WAIT_MS = 2000;
export const FENCE_COUNT_BITS = 6;
/** Packets cost far more than bytes, so a snapshot takes more than one only when it must. */
export const MAX_PARTS = 8;

/** Unlike its sequence number, this is known before the packet is sent. */
export function packetNumber(tick: number, part: number): number {
  return tick * MAX_PARTS + part;
}

/** Returns how many messages may be heard. */
export function readFence(reader: BitReader, packet: number, received: Set<number>): number {
  const due = reader.uint();
  let more = reader.uint();
  for (let left = reader.bits(FENCE_COUNT_BITS), needed = packet; left > 0; left--) {
    needed -= reader.uint();
    if (!received.has(needed)) more = 0;
  }
  return due + more;
}
