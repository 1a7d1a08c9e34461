/**
 * Counters never wrap in memory; only their low 16 bits travel. This recovers the whole value
 * that lies nearest to one the receiver already knows (RFC 9000, appendix A.3).
 */
export function unwrap16(low: number, near: number): number {
  return near + (((low - near) << 16) >> 16);
}
