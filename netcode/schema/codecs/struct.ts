/** The codec for named members that stand together as one value. */
import { agrees, type Codec, wrongKind } from './codec.js';

type Struct = Readonly<Record<string, unknown>>;

export function structCodec(
  members: readonly (readonly [name: string, codec: Codec])[],
): Codec<Struct> {
  const build = (value: (name: string, codec: Codec) => unknown): Struct =>
    Object.fromEntries(members.map(([name, codec]) => [name, value(name, codec)]));
  const writing =
    (form: 'write' | 'writeExact'): Codec<Struct>['write'] =>
    (writer, struct) => {
      for (const [name, codec] of members) codec[form](writer, struct[name]);
    };
  return {
    signature: `struct ${JSON.stringify(members.map(([name, codec]) => [name, codec.signature]))}`,
    initial: build((_, codec) => codec.initial),
    maxBytes: members.reduce((sum, [, codec]) => sum + codec.maxBytes, 0),
    members,
    accept(value, path) {
      if (typeof value !== 'object' || !value) throw wrongKind(path, value, 'an object');
      return build((name, codec) => codec.accept((value as Struct)[name], `${path}.${name}`));
    },
    equals: (a, b) => a === b || members.every(([name, codec]) => codec.equals(a[name], b[name])),
    agrees: (a, b) => members.every(([name, codec]) => agrees(codec, a[name], b[name])),
    round: (struct) => build((name, codec) => codec.round(struct[name])),
    write: writing('write'),
    read: (reader) => build((_, codec) => codec.read(reader)),
    writeExact: writing('writeExact'),
    readExact: (reader) => build((_, codec) => codec.readExact(reader)),
  };
}
