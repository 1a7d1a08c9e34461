/** A set of an entity's slots on the wire: one bit for each, the last slot first. */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import { MalformedError } from '../../transport/errors.js';
import type { EntityType } from '../schema/entity-type.js';
import type { Mask } from '../schema/mask.js';
import type { FieldInfo } from '../schema/record-type.js';

export function writeMask(writer: BitWriter, { slots }: EntityType, mask: Mask): void {
  if (typeof mask === 'number') writer.bits(mask, slots.length);
  else for (const { bit } of slots.toReversed()) writer.flag(!!(mask & bit));
}

export function readMask(reader: BitReader, type: EntityType, allowed: Mask): Mask {
  let mask = type.noSlots;
  for (let slot = type.slots.length; slot-- > 0; )
    if (reader.flag()) mask |= (type.slots[slot] as FieldInfo).bit;
  if (mask & ~allowed) throw new MalformedError('a hidden field is named');
  return mask;
}
