/**
 * One tick's input, as it enters the redundant stream.
 *
 *   fields  [tick:32]  [viewDelayMs:11]
 *
 * Here and in this folder, a part in brackets follows a one-bit flag that says it is there.
 */
import { BitReader, BitWriter } from '../../transport/bits.js';
import type { RecordType, Values } from '../game/record-type.js';

const VIEW_DELAY_BITS = 11;

export interface InputRecord {
  readonly input: Values;
  /** Left out when it is the tick after the last record's. */
  readonly tick: number | undefined;
  /** How far behind this tick the others were drawn. Sent only with an action. */
  readonly viewDelayMs: number | undefined;
}

export function encodeInput(type: RecordType, record: InputRecord): Uint8Array {
  const { input, tick, viewDelayMs } = record;
  const writer = new BitWriter();
  type.write(writer, input);
  if (writer.flag(tick !== undefined)) writer.bits(tick as number, 32);
  if (writer.flag(viewDelayMs !== undefined)) {
    const clamped = Math.max(0, Math.min(2 ** VIEW_DELAY_BITS - 1, viewDelayMs as number));
    writer.bits(Math.round(clamped), VIEW_DELAY_BITS);
  }
  return writer.finish();
}

export function decodeInput(type: RecordType, bytes: Uint8Array): InputRecord {
  const reader = new BitReader(bytes);
  const record = {
    input: type.read(reader),
    tick: reader.flag() ? reader.bits(32) : undefined,
    viewDelayMs: reader.flag() ? reader.bits(VIEW_DELAY_BITS) : undefined,
  };
  reader.end();
  return record;
}
