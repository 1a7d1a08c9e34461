/** One seat, within the room's record. */
import type { BitReader, BitWriter } from '../../../transport/bits.js';
import { MalformedError } from '../../../transport/errors.js';
import { LIMITS } from '../../../transport/limits.js';
import { MAX_ID } from '../../protocol/record-format.js';
import type { SavedTimeline, TimelineStep } from '../../room/inputs/input-timeline.js';
import type { SavedEntity, SavedSeat } from '../../room/saved-room.js';
import { MAX_AUTH_JSON } from '../../room/seats/identity.js';
import { textCodec } from '../../schema/codecs/discrete.js';
import { readFinite } from '../../schema/codecs/float.js';
import type { Schema } from '../../schema/schema.js';
import { itemAt, nameCodec, readList, writeList } from './encoding.js';
import { readEntity, writeEntity } from './world-records.js';

const ENDINGS: readonly (SavedSeat['ending'] | 'none')[] = [
  'none',
  'freed',
  'left',
  'timed-out',
  'kicked',
  'room-closed',
  'server-closed',
];
const authCodec = textCodec(MAX_AUTH_JSON);

export interface SeatContext {
  readonly schema: Schema;
  readonly version: number;
  readonly tick: number;
  readonly nextPlayerId: number;
}

export function writeSeat(writer: BitWriter, schema: Schema, seat: SavedSeat): void {
  const { account, auth, messages, heldUntilTick } = seat;
  writer.uint(seat.id);
  writer.uint(seat.eyeId);
  nameCodec.write(writer, seat.token);
  if (writer.flag(account !== undefined)) nameCodec.write(writer, account as string);
  writeTimeline(writer, schema, seat.timeline);
  for (const position of [messages.seen, messages.first, messages.offered]) writer.uint(position);
  writer.flag(seat.wentBack);
  writer.align();
  writeList(writer, messages.undelivered, (message) => {
    writer.uint(message.length);
    writer.bytes(message);
  });

  writer.uint(ENDINGS.indexOf(seat.ending ?? 'none'));
  writer.flag(seat.isAway);
  if (writer.flag(heldUntilTick !== undefined)) writer.uint(heldUntilTick as number);
  if (writer.flag(auth !== undefined)) authCodec.write(writer, JSON.stringify(auth));
  if (!writer.flag(seat.ownedAtLeave !== undefined)) return;
  writeList(writer, seat.ownedAtLeave ?? [], (entity) => {
    writer.uint(entity.id);
    writeEntity(writer, entity);
  });
}

export function readSeat(reader: BitReader, context: SeatContext): SavedSeat {
  const { schema, version, tick, nextPlayerId } = context;
  const [id, eyeId, token] = [reader.uint(nextPlayerId - 1), reader.uint(), nameCodec.read(reader)];
  const account = reader.flag() ? nameCodec.read(reader) : undefined;
  const timeline = readTimeline(reader, schema, tick);
  const [seen, first, offered] = [reader.uint(), reader.uint(), reader.uint()];
  const wentBack = reader.flag();
  reader.align();
  const messages = { seen, first, offered, undelivered: readMessages(reader) };
  const seat = { id, eyeId, token, account, timeline, messages, wentBack };
  if (version === 1) return { ...seat, ending: undefined, isAway: false, heldUntilTick: undefined };

  const ending = itemAt(reader, ENDINGS);
  const readOwned = (): SavedEntity => readEntity(reader, schema, reader.uint(MAX_ID));
  return {
    ...seat,
    ending: ending === 'none' ? undefined : ending,
    isAway: reader.flag(),
    heldUntilTick: reader.flag() ? reader.uint() : undefined,
    auth: reader.flag() ? parse(authCodec.read(reader)) : undefined,
    ownedAtLeave: reader.flag() ? readList(reader, MAX_ID, readOwned) : undefined,
  };
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new MalformedError("a player's auth is not JSON");
  }
}

function readMessages(reader: BitReader): Uint8Array[] {
  const message = (): Uint8Array => reader.bytes(reader.uint(LIMITS.messageBytes));
  const messages = readList(reader, LIMITS.queuedFragments, message);
  const bytes = messages.reduce((sum, { length }) => sum + length, 0);
  if (bytes > LIMITS.queuedMessageBytes) throw new MalformedError('too many messages are waiting');
  return messages;
}

function writeTimeline(writer: BitWriter, schema: Schema, timeline: SavedTimeline): void {
  const writeStep = ({ tick, input, viewTime }: TimelineStep): void => {
    writer.uint(tick);
    schema.input.write(writer, input);
    writer.uint(viewTime.delayMs);
    writeList(writer, [...viewTime.behindMs], (pair) => {
      for (const number of pair) writer.uint(number);
    });
  };
  writer.uint(timeline.tick);
  writer.uint(timeline.guessedTicks);
  writer.float64(timeline.allowance);
  writeList(writer, timeline.last ? [timeline.last] : [], writeStep);
  writeList(writer, timeline.queue, writeStep);
}

function readTimeline(reader: BitReader, schema: Schema, roomTick: number): SavedTimeline {
  const readStep = (): TimelineStep => {
    const [tick, input, delayMs] = [reader.uint(), schema.input.read(reader), reader.uint()];
    const behind = readList(reader, 7, () => [reader.uint(), reader.uint()] as const);
    return { tick, input, guessed: false, viewTime: { delayMs, behindMs: new Map(behind) } };
  };
  const [tick, guessedTicks, allowance] = [
    reader.uint(roomTick),
    reader.uint(),
    readFinite(reader),
  ];
  // Every tick of the gap would be run at once.
  if (roomTick - tick > schema.ticks(10_000) + 1)
    throw new MalformedError('a player is far behind');
  const [last] = readList(reader, 1, readStep);
  return { tick, guessedTicks, allowance, last, queue: readList(reader, 2 ** 16, readStep) };
}
