/**
 * The start of a snapshot's packets. The first has the header: time, and the player's own avatar.
 *
 *   packet   [part:3]  whole:1  tick:32|6  header, in part 0  runs of records, to the end
 *   header   [slipMs:uint]  [slackMs:int spreadMs:6]  [lag:uint]  [unjudged:uint]
 *            [number:8 cause:3 snap:1 avatarId:uint predicted:mask]  [mask  exact values]
 */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import { MalformedError } from '../../transport/errors.js';
import type { EntityType } from '../schema/entity-type.js';
import { readMask, writeMask } from './field-mask.js';
import { CORRECTION_BITS } from './report.js';

export const CAUSES = [
  'late-input',
  'effect',
  'world-changed',
  'server-write',
  'divergence',
] as const;
export type Cause = (typeof CAUSES)[number];

export const MAX_SPREAD_MS = 63;
/** Packets cost far more than bytes, so a snapshot takes more than one only when it must. */
export const MAX_PARTS = 8;
const SHORT_TICK_BITS = 6;

/** How early the client's inputs have been arriving. */
export interface Slack {
  readonly medianMs: number;
  /** From the median down to the tenth percentile. */
  readonly spreadMs: number;
}

export interface CorrectionNotice {
  readonly number: number;
  readonly cause: Cause;
  readonly snap: boolean;
  /** 0 when the player has no avatar. */
  readonly avatarId: number;
  readonly predictedMask: number;
}

export interface SnapshotHeader {
  readonly tick: number;
  /** All the time that the room has ever dropped to overload. Sent until acknowledged. */
  readonly slipMs: number | undefined;
  readonly slack: Slack | undefined;
  /** The tick of the player's last input to have run. The values below are as of then. */
  readonly ownTick: number;
  /** The last tick at which the room agreed with the prediction, or corrected it. */
  readonly judgedTick: number;
  readonly correction: CorrectionNotice | undefined;
  /** With a correction, every field that the owner may see. */
  readonly mask: number;
  /** By slot. */
  readonly values: readonly unknown[];
}

/** `knownTick` is a snapshot that the client is sure to have. */
export function writeStart(writer: BitWriter, part: number, tick: number, knownTick: number): void {
  if (writer.flag(part > 0)) writer.bits(part, 3);
  const isWhole = writer.flag(tick - knownTick >= 1 << SHORT_TICK_BITS);
  writer.bits(tick, isWhole ? 32 : SHORT_TICK_BITS);
}

/** The tick is right only if the packet is no older than the snapshot at `newestTick`. */
export function readStart(reader: BitReader, newestTick: number): { part: number; tick: number } {
  const part = reader.flag() ? reader.bits(3) : 0;
  if (reader.flag()) return { part, tick: reader.bits(32) };
  const ahead = (reader.bits(SHORT_TICK_BITS) - newestTick) & ((1 << SHORT_TICK_BITS) - 1);
  return { part, tick: newestTick + ahead };
}

export function writeHeader(writer: BitWriter, avatar: EntityType, header: SnapshotHeader): void {
  const { tick, slipMs, slack, ownTick, judgedTick, correction, mask, values } = header;
  writer.flag(slipMs !== undefined);
  if (slipMs !== undefined) writer.uint(slipMs);
  writer.flag(slack !== undefined);
  if (slack) {
    writer.int(Math.round(slack.medianMs));
    writer.bits(Math.round(slack.spreadMs), 6);
  }
  if (writer.flag(ownTick < tick)) writer.uint(tick - ownTick);
  if (writer.flag(judgedTick < ownTick)) writer.uint(ownTick - judgedTick);
  writer.flag(correction !== undefined);
  if (correction) {
    writer.bits(correction.number, CORRECTION_BITS);
    writer.bits(CAUSES.indexOf(correction.cause), 3);
    writer.flag(correction.snap);
    writer.uint(correction.avatarId);
    writeMask(writer, avatar, correction.predictedMask);
  }
  if (!writer.flag(mask !== 0)) return;
  writeMask(writer, avatar, mask);
  for (const { codec, index } of avatar.slotsIn(mask)) codec.writeExact(writer, values[index]);
}

export function readHeader(reader: BitReader, avatar: EntityType, tick: number): SnapshotHeader {
  const visible = avatar.visibleMask(true);
  const slipMs = reader.flag() ? reader.uint() : undefined;
  const slack = reader.flag() ? { medianMs: reader.int(), spreadMs: reader.bits(6) } : undefined;
  const ownTick = tick - (reader.flag() ? reader.uint(tick) : 0);
  const judgedTick = ownTick - (reader.flag() ? reader.uint(ownTick) : 0);
  const correction = reader.flag() ? readCorrection(reader, avatar) : undefined;
  const mask = reader.flag() ? readMask(reader, avatar, visible) : 0;
  if (correction?.avatarId && mask !== visible) throw new MalformedError('a correction is partial');
  const values: unknown[] = [];
  for (const { codec, index } of avatar.slotsIn(mask)) values[index] = codec.readExact(reader);
  return { tick, slipMs, slack, ownTick, judgedTick, correction, mask, values };
}

function readCorrection(reader: BitReader, avatar: EntityType): CorrectionNotice {
  const number = reader.bits(CORRECTION_BITS);
  const cause = CAUSES[reader.bits(3)];
  if (!cause) throw new MalformedError('an unknown cause');
  const snap = reader.flag();
  const avatarId = reader.uint();
  const predictedMask = readMask(reader, avatar, avatar.visibleMask(true));
  return { number, cause, snap, avatarId, predictedMask };
}
