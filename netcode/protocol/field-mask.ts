/** A set of an entity's slots on the wire: one bit for each, the last slot first. */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import { MalformedError } from '../../transport/errors.js';
import type { EntityType } from '../schema/entity-type.js';

export function writeMask(writer: BitWriter, type: EntityType, mask: number): void {
  writer.bits(mask, type.slots.length);
}

export function readMask(reader: BitReader, type: EntityType, allowed: number): number {
  const mask = reader.bits(type.slots.length);
  if (mask & ~allowed) throw new MalformedError('a hidden field is named');
  return mask;
}
