/**
 * What a client predicted, as the payload of its packets. The room only ever compares it.
 *
 *   tick:16  correction:8  mask  { rounded value, or for an effect active:1 } for each in mask
 */
import { BitReader, BitWriter } from '../../transport/bits.js';
import { unwrap16 } from '../../transport/packets/sequence.js';
import { agrees } from '../schema/codecs/codec.js';
import type { EntityType } from '../schema/entity-type.js';
import type { FieldInfo } from '../schema/record-type.js';
import { type Spans, spanAt } from '../schema/spans.js';
import { readMask, writeMask } from './field-mask.js';

export const REPORT_INTERVAL_MS = 50;
export const CORRECTION_BITS = 8;

export interface Report {
  readonly tick: number;
  /** The number of the last correction that the prediction builds on. */
  readonly correction: number;
  readonly mask: number;
  /** By slot, as `comparable` gives them. */
  readonly values: readonly unknown[];
}

/** The two sides learn of an effect's spans at different times, so only its outcome is compared. */
export function comparable(field: FieldInfo, value: unknown, tick: number): unknown {
  return field.kind === 'effect' ? spanAt(value as Spans, tick) !== undefined : value;
}

export function withinTolerance(field: FieldInfo, a: unknown, b: unknown): boolean {
  return field.kind === 'effect' ? a === b : agrees(field.codec, a, b);
}

export function encodeReport(type: EntityType, report: Report): Uint8Array {
  const writer = new BitWriter();
  writer.bits(report.tick, 16);
  writer.bits(report.correction, CORRECTION_BITS);
  writeMask(writer, type, report.mask);
  for (const { kind, codec, index } of type.slotsIn(report.mask)) {
    if (kind === 'effect') writer.flag(report.values[index] as boolean);
    else codec.write(writer, report.values[index]);
  }
  return writer.take();
}

export function decodeReport(type: EntityType, bytes: Uint8Array, nearTick: number): Report {
  const reader = new BitReader(bytes);
  const tick = unwrap16(reader.bits(16), nearTick);
  const correction = reader.bits(CORRECTION_BITS);
  const mask = readMask(reader, type, type.visibleMask(true));
  const values: unknown[] = [];
  for (const { kind, codec, index } of type.slotsIn(mask)) {
    values[index] = kind === 'effect' ? reader.flag() : codec.read(reader);
  }
  reader.end();
  return { tick, correction, mask, values };
}
