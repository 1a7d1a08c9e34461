/** A game's message on the reliable stream: `type:uint  fields`. */
import { BitReader, BitWriter } from '../../transport/bits.js';
import type { RecordType, Values } from '../schema/record-type.js';
import type { Catalog } from '../schema/schema.js';

export interface Message {
  readonly name: string;
  readonly values: Values;
}

export function encodeMessage(types: Catalog<RecordType>, { name, values }: Message): Uint8Array {
  const type = types.named(name);
  const writer = new BitWriter();
  writer.uint(type.index);
  type.write(writer, type.accept(values));
  return writer.take();
}

export function decodeMessage(types: Catalog<RecordType>, bytes: Uint8Array): Message {
  const reader = new BitReader(bytes);
  const type = types.items[reader.uint(types.items.length - 1)] as RecordType;
  const values = type.read(reader);
  reader.end();
  return { name: type.name, values };
}
