/**
 * A set of an entity type's slots, one bit for each. Up to 31 slots it is a small integer, and
 * beyond that a bigint. The bit operators take either, but not one of each, and TypeScript cannot
 * say so. So start from `type.noSlots`, never from 0, and test a mask by whether it is truthy.
 */
export type Mask = number;

export const MAX_NARROW_SLOTS = 31;

export function slotBit(index: number, slotCount: number): Mask {
  return slotCount > MAX_NARROW_SLOTS ? ((1n << BigInt(index)) as unknown as Mask) : 1 << index;
}

export function lowestSlot(mask: Mask): number {
  const bit = mask & -mask;
  return typeof bit === 'number' ? 31 - Math.clz32(bit) : Math.round(Math.log2(Number(bit)));
}
