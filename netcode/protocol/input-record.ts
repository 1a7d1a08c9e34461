/**
 * One tick's input, as it enters the redundant stream.
 *
 *   fields  [tick:32]  [delayMs:11  count:3  { id:uint  behindMs:11 } x count]
 *
 * Here and in this folder, a part in brackets follows a one-bit flag that says it is there.
 */
import { BitReader, BitWriter } from '../../transport/bits.js';
import type { RecordType, Values } from '../schema/record-type.js';

/** A player is idle once neither their input nor their avatar has changed for this long. */
export const IDLE_AFTER_MS = 500;
/** Lateness up to this is ordinary jitter, which the room always waits for. */
export const FREE_LATE_MS = 100;
const DELAY_BITS = 11;
const MAX_STRAGGLERS = 7;

/** Where the others were on the player's screen. */
export interface ViewTime {
  /** How far behind the input's tick they were drawn. */
  readonly delayMs: number;
  /** By id, how much further still the late avatars were. */
  readonly behindMs: ReadonlyMap<number, number>;
}

export interface InputRecord {
  readonly input: Values;
  /** Left out when it is the tick after the last record's. */
  readonly tick: number | undefined;
  /** Sent only with an action. */
  readonly viewTime: ViewTime | undefined;
}

export function encodeInput(type: RecordType, { input, tick, viewTime }: InputRecord): Uint8Array {
  const writer = new BitWriter();
  const writeDelay = (delayMs: number): void =>
    writer.bits(Math.round(Math.max(0, Math.min(2 ** DELAY_BITS - 1, delayMs))), DELAY_BITS);
  type.write(writer, input);
  if (writer.flag(tick !== undefined)) writer.bits(tick as number, 32);
  writer.flag(viewTime !== undefined);
  if (viewTime) {
    const stragglers = [...viewTime.behindMs]
      .sort(([, a], [, b]) => b - a)
      .slice(0, MAX_STRAGGLERS);
    writeDelay(viewTime.delayMs);
    writer.bits(stragglers.length, 3);
    for (const [id, behindMs] of stragglers) {
      writer.uint(id);
      writeDelay(behindMs);
    }
  }
  return writer.take();
}

export function decodeInput(type: RecordType, bytes: Uint8Array): InputRecord {
  const reader = new BitReader(bytes);
  const record = {
    input: type.read(reader),
    tick: reader.flag() ? reader.bits(32) : undefined,
    viewTime: reader.flag() ? readViewTime(reader) : undefined,
  };
  reader.end();
  return record;
}

function readViewTime(reader: BitReader): ViewTime {
  const delayMs = reader.bits(DELAY_BITS);
  const straggler = (): [number, number] => [reader.uint(), reader.bits(DELAY_BITS)];
  return { delayMs, behindMs: new Map(Array.from({ length: reader.bits(3) }, straggler)) };
}
