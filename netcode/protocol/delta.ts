/**
 * A value as its difference from a baseline, which is a value that the reader is known to hold.
 *
 *   struct      [delta] for each member
 *   list, map   length:uint, then until it is full: 1 skip:int count:uint | 0 delta
 *   any other   the value
 *
 * A list is read with a cursor in the baseline. A 1 moves it by `skip` and copies from there, and a
 * 0 gives one item against the item at the cursor. A map is a list of its entries. No more is copied
 * than the baseline holds, so that a hostile room cannot fill a client's memory with a few bytes.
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

/** Any bytes give a value that fits, whatever `baseline` lacks. */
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
  for (let cursor = 0, left = length, copied = 0; left > 0; ) {
    if (reader.flag()) {
      cursor += reader.int();
      const count = reader.uint(left);
      const run = before.slice(cursor, cursor + count);
      copied += run.length;
      if (copied > before.length) throw new MalformedError('a delta copies too much');
      for (const item of run) list.push(item);
      cursor += count;
      left -= count;
    } else {
      list.push(readDelta(reader, items.item, isExact, before[cursor++]));
      left--;
    }
  }
  return codec.entries ? new Map(list as [unknown, unknown][]) : list;
}
