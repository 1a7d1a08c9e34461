/**
 * A value as its difference from a baseline, which is a value that the reader is known to hold.
 *
 *   struct      [delta] for each member
 *   list, map   length:uint, then until it is full: 1 skip:int count:uint | 0 delta
 *   any other   the value
 *
 * A list is read with a cursor in the baseline. A 1 moves it by `skip` and copies from there, and a
 * 0 gives one item against the item at the cursor. A map is a list of its entries.
 */
import type { BitReader } from '../../transport/bits.js';
import { MalformedError } from '../../transport/errors.js';
import type { Codec } from '../schema/codecs/codec.js';
import { structCodec } from '../schema/codecs/struct.js';

export type Members = Readonly<Record<string, unknown>>;

/** An entry is a struct of the members 0 and 1, which is how a `Map` takes and gives it. */
export function itemsOf({ items, entries }: Codec): Codec['items'] {
  if (!entries) return items;
  const { key, item, maxSize } = entries;
  return { item: structCodec(Object.entries([key, item])), maxLength: maxSize };
}

/** What `baseline` lacks is given its starting value, so any bytes give a value that fits. */
export function readDelta(
  reader: BitReader,
  codec: Codec,
  isExact: boolean,
  baseline: unknown = codec.initial,
): unknown {
  if (codec.members) {
    return Object.fromEntries(
      codec.members.map(([name, member]) => {
        const before = (baseline as Members)[name];
        return [name, reader.flag() ? readDelta(reader, member, isExact, before) : before];
      }),
    );
  }
  const items = itemsOf(codec);
  if (!items) return isExact ? codec.readExact(reader) : codec.read(reader);
  const before = [...(baseline as Iterable<unknown>)];
  const length = reader.uint(items.maxLength);
  const list: unknown[] = [];
  for (let cursor = 0; list.length < length; ) {
    if (reader.flag()) {
      cursor += reader.int();
      let count = reader.uint(length - list.length);
      if (count === 0) throw new MalformedError('a copy is empty');
      while (count-- > 0) list.push(before[cursor++] ?? items.item.initial);
    } else {
      list.push(readDelta(reader, items.item, isExact, before[cursor++]));
    }
  }
  return codec.entries ? new Map(list as [unknown, unknown][]) : list;
}
