/** The codec for a bounded map. Its entries keep their order, so that `move` meets them alike on both sides. */
import { MalformedError } from '../../../transport/errors.js';
import { assertFits, type Codec, wrongKind } from './codec.js';
import { listCodec } from './list.js';
import { structCodec } from './struct.js';

type AnyMap = ReadonlyMap<unknown, unknown>;

export function mapCodec(key: Codec, item: Codec, maxSize: number): Codec<AnyMap> {
  const entries = listCodec(
    structCodec([
      ['key', key],
      ['value', item],
    ]),
    maxSize,
  );
  const listOf = (map: AnyMap): unknown[] => Array.from(map, ([key, value]) => ({ key, value }));
  const mapOf = (list: readonly unknown[]): AnyMap => {
    const map = new Map(
      (list as { key: unknown; value: unknown }[]).map((it) => [it.key, it.value]),
    );
    if (map.size < list.length) throw new MalformedError('a map has a key twice');
    return map;
  };
  return {
    signature: `map ${JSON.stringify([maxSize, key.signature, item.signature])}`,
    initial: new Map(),
    maxBytes: entries.maxBytes,
    entries: { key, item, maxSize },
    accept(value, name) {
      if (!(value instanceof Map)) throw wrongKind(name, value, 'a Map');
      assertFits(name, value.size, maxSize);
      const accepted = ([given, held]: [unknown, unknown]): [unknown, unknown] => [
        key.accept(given, `${name}'s key`),
        item.accept(held, `${name}[]`),
      ];
      return new Map(Array.from(value, accepted));
    },
    equals: (a, b) => a === b || (a.size === b.size && entries.equals(listOf(a), listOf(b))),
    agrees: (a, b) => entries.agrees?.(listOf(a), listOf(b)) as boolean,
    round: (map) => mapOf(entries.round(listOf(map))),
    write: (writer, map) => entries.write(writer, listOf(map)),
    read: (reader) => mapOf(entries.read(reader)),
    writeExact: (writer, map) => entries.writeExact(writer, listOf(map)),
    readExact: (reader) => mapOf(entries.readExact(reader)),
  };
}
