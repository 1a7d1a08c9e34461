/** Reads a checkpoint whole, and checks it, before anything is made of it. It may be a stranger's. */
import { BitReader } from '../../../transport/bits.js';
import { MalformedError } from '../../../transport/errors.js';
import { runAtOnce, type Steps, slicesOf } from '../../jobs/steps.js';
import type { SavedJob } from '../../room/game-jobs.js';
import type { Checkpoint, SavedEntity, SavedPast, SavedSeat } from '../../room/saved-room.js';
import type { Schema } from '../../schema/schema.js';
import { CheckpointError, checksumOf, PAST_KEY, ROOM_KEY, stateHashOf } from './encoding.js';
import { type Records, recordsOf } from './records.js';
import { readRoom } from './room-record.js';
import { readEntity, readJob, readPast } from './world-records.js';

/** Throws a `CheckpointError` that gives the reason. */
export function openCheckpoint(schema: Schema, saved: Records | Uint8Array): Checkpoint {
  return runAtOnce(openInSteps(schema, saved));
}

export function* openInSteps(
  schema: Schema,
  saved: Records | Uint8Array,
  stateHash: string = stateHashOf(schema),
): Steps<Checkpoint> {
  try {
    const records = saved instanceof Uint8Array ? recordsOf(saved) : saved;
    const checkpoint = yield* read(schema, stateHash, records);
    yield* check(schema, checkpoint);
    return checkpoint;
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new CheckpointError(`The checkpoint is damaged: ${error.message}.`);
  }
}

function* read(schema: Schema, stateHash: string, records: Records): Steps<Checkpoint> {
  const head = records.get(ROOM_KEY);
  if (!head) throw new MalformedError("the room's record is missing");
  const room = readRoom(head, schema, stateHash);
  const count = records.size - 1;
  demand(count === room.count, `it has ${count} records in place of ${room.count}`);
  let checksum = 0;
  for (const slice of slicesOf(records)) {
    for (const [key, bytes] of slice)
      if (key !== ROOM_KEY) checksum = (checksum + checksumOf(key, bytes)) >>> 0;
    yield;
  }
  demand(checksum === room.checksum, 'its checksum is wrong');

  const entities: SavedEntity[] = [];
  const jobs: SavedJob[] = [];
  for (const keys of slicesOf(Float64Array.from(records.keys()).sort())) {
    for (const key of keys.filter((other) => other > PAST_KEY)) {
      const reader = new BitReader(records.get(key) as Uint8Array);
      if (key % 2 === 0) entities.push(readEntity(reader, schema, key / 2));
      else jobs.push(readJob(reader, schema, (key - 1) / 2));
      reader.end();
    }
    yield;
  }
  const recent = records.get(PAST_KEY);
  const past = recent ? yield* readPast(recent, schema) : [];
  // Format 1 does not say, but only a final one has a past.
  const origin = room.origin ?? { epoch: undefined, isFinal: recent !== undefined };
  return { ...room, origin, entities: asAtLeaves(schema, entities, room.seats), jobs, past };
}

/** An `onLeave` that a crash has cut short must find what it found the first time. */
function asAtLeaves(
  { avatar }: Schema,
  entities: SavedEntity[],
  seats: readonly SavedSeat[],
): SavedEntity[] {
  const leaving = new Set(seats.flatMap(({ id, ownedAtLeave }) => (ownedAtLeave ? id : [])));
  if (leaving.size === 0) return entities;
  const stored = new Map(
    seats.flatMap(({ ownedAtLeave = [] }) => ownedAtLeave.map((it) => [it.id, it] as const)),
  );
  const isReplaced = ({ id, type, ownerId }: SavedEntity): boolean =>
    stored.has(id) || (type === avatar && leaving.has(ownerId));
  const others = entities.filter((entity) => !isReplaced(entity));
  return [...others, ...stored.values()].sort((a, b) => a.id - b.id);
}

function* check(schema: Schema, checkpoint: Checkpoint): Steps {
  const { seats, entities, jobs, past, nextEntityId, nextJobId } = checkpoint;
  const areDistinct = (items: readonly unknown[]): boolean => new Set(items).size === items.length;
  const ownerIds = [0, ...seats.map(({ id }) => id)];
  const owners = new Set(ownerIds);
  const types = new Map<number, SavedEntity['type']>();
  for (const slice of slicesOf(entities)) {
    for (const { id, type } of slice) types.set(id, type);
    yield;
  }
  const pilots = entities.filter(({ type, ownerId }) => type === schema.avatar && ownerId !== 0);

  demand(
    areDistinct(ownerIds) && areDistinct(seats.map(({ token }) => token)),
    'a player is in it twice',
  );
  demand(areDistinct(pilots.map(({ ownerId }) => ownerId)), 'a player has two avatars');
  demand(
    [entities, jobs].every((all) => all.every(({ ownerId }) => owners.has(ownerId))),
    'an owner is not in the room',
  );
  demand(
    [entities, past].every((all) => all.every(({ id }) => id > 0 && id < nextEntityId)) &&
      jobs.every(({ id }) => id < nextJobId),
    'an id is yet to be given out',
  );
  const fits = ({ id, type, despawned, tracks }: SavedPast): boolean =>
    (despawned ? !types.has(id) && despawned.entity.type === type : types.get(id) === type) &&
    tracks.every(({ points }) => points.length > 0);
  demand(
    areDistinct(past.map(({ id }) => id)) && past.every(fits),
    'its past is not of its entities',
  );
}

function demand(holds: boolean, otherwise: string): void {
  if (!holds) throw new MalformedError(otherwise);
}
