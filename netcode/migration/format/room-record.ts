/** The record that every checkpoint rewrites: the room's counters, its players, and the checksum. */
import { BitReader, type BitWriter } from '../../../transport/bits.js';
import { MalformedError } from '../../../transport/errors.js';
import { LIMITS } from '../../../transport/limits.js';
import type { Mail } from '../../../transport/mail.js';
import { textCodec } from '../../game/codecs/discrete.js';
import { readFinite } from '../../game/codecs/float.js';
import type { Schema } from '../../game/schema.js';
import { MAX_ID } from '../../replication/record-format.js';
import type { SavedTimeline, TimelineStep } from '../../room/input-timeline.js';
import {
  CheckpointError,
  checksumOf,
  FORMAT_VERSION,
  ROOM_KEY,
  readList,
  stateHashOf,
  writeList,
} from './encoding.js';

const CHECKSUM_BYTES = 4;
const MAX_TICK = 2 ** 32 - 1;
const name = textCodec(256);

export interface SavedPlayer {
  readonly id: number;
  readonly account: string | undefined;
  /** What they resume with. */
  readonly token: string;
  readonly mail: Mail;
  /** What they look from, or 0. */
  readonly eyeId: number;
  readonly timeline: SavedTimeline;
}

export interface SavedRoom {
  readonly tick: number;
  readonly randomState: number;
  readonly nextEntityId: number;
  readonly nextJobId: number;
  readonly nextPlayerId: number;
  readonly players: readonly SavedPlayer[];
}

/** Of all the other records. */
export interface Totals {
  readonly count: number;
  readonly checksum: number;
}

export function writeRoom(
  writer: BitWriter,
  schema: Schema,
  stateHash: string,
  room: SavedRoom,
  totals: Totals,
): void {
  writer.uint(FORMAT_VERSION);
  name.write(writer, stateHash);
  writer.uint(totals.count);
  writer.bits(totals.checksum, 32);
  writer.bits(room.randomState, 32);
  for (const count of [room.tick, room.nextEntityId, room.nextJobId, room.nextPlayerId]) {
    writer.uint(count);
  }
  writeList(writer, room.players, ({ id, account, token, mail, eyeId, timeline }) => {
    writer.uint(id);
    writer.uint(eyeId);
    name.write(writer, token);
    if (writer.flag(account !== undefined)) name.write(writer, account as string);
    writeTimeline(writer, schema, timeline);
    writeMail(writer, mail);
  });
  writer.bits(checksumOf(ROOM_KEY, writer.view()), 32);
}

export function readRoom(bytes: Uint8Array, schema: Schema): SavedRoom & Totals {
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  const reader = new BitReader(body);
  const version = reader.uint();
  if (version !== FORMAT_VERSION) {
    throw new CheckpointError(
      `The checkpoint has format ${version}, and this version of tautline reads ${FORMAT_VERSION}. It is damaged, or from a newer one.`,
    );
  }
  if (new BitReader(bytes.subarray(-CHECKSUM_BYTES)).bits(32) !== checksumOf(ROOM_KEY, body)) {
    throw new MalformedError("the checksum of the room's record is wrong");
  }
  if (name.read(reader) !== stateHashOf(schema)) {
    throw new CheckpointError(
      'The checkpoint is from another definition of the game. Continue it with the one that took it.',
    );
  }
  const [count, checksum, randomState] = [reader.uint(), reader.bits(32), reader.bits(32)];
  const [tick, nextEntityId] = [reader.uint(MAX_TICK), reader.uint(MAX_ID + 1)];
  const [nextJobId, nextPlayerId] = [reader.uint(2 ** 50), reader.uint(2 ** 50)];
  const players = readList(reader, 10_000, (): SavedPlayer => {
    const [id, eyeId, token] = [reader.uint(nextPlayerId - 1), reader.uint(), name.read(reader)];
    const account = reader.flag() ? name.read(reader) : undefined;
    const timeline = readTimeline(reader, schema, tick);
    return { id, eyeId, token, account, timeline, mail: readMail(reader) };
  });
  reader.end();
  return { count, checksum, randomState, tick, nextEntityId, nextJobId, nextPlayerId, players };
}

function writeTimeline(writer: BitWriter, schema: Schema, timeline: SavedTimeline): void {
  const writeStep = ({ tick, input, sight }: TimelineStep): void => {
    writer.uint(tick);
    schema.input.write(writer, input);
    writer.uint(sight.delayMs);
    writeList(writer, [...sight.behindMs], (pair) => {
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
    return { tick, input, guessed: false, sight: { delayMs, behindMs: new Map(behind) } };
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

function writeMail(writer: BitWriter, mail: Mail): void {
  for (const position of [mail.seen, mail.first, mail.offered]) writer.uint(position);
  writer.flag(mail.wentBack);
  writer.align();
  writeList(writer, mail.undelivered, (message) => {
    writer.uint(message.length);
    writer.bytes(message);
  });
}

function readMail(reader: BitReader): Mail {
  const [seen, first, offered, wentBack] = [
    reader.uint(),
    reader.uint(),
    reader.uint(),
    reader.flag(),
  ];
  reader.align();
  const message = (): Uint8Array => reader.bytes(reader.uint(LIMITS.messageBytes));
  return {
    seen,
    first,
    offered,
    wentBack,
    undelivered: readList(reader, LIMITS.queuedFragments, message),
  };
}
