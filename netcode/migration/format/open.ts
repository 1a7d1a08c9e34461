/** Reads a checkpoint whole, and checks it, before anything is made of it. It may be a stranger's. */
import { BitReader } from '../../../transport/bits.js';
import { MalformedError } from '../../../transport/errors.js';
import type { Schema } from '../../game/schema.js';
import type { SavedJob } from '../../room/game-jobs.js';
import type { Checkpoint, SavedEntity, SavedPast } from '../../room/saved-room.js';
import { CheckpointError, checksumOf, PAST_KEY, ROOM_KEY } from './encoding.js';
import { type Records, recordsOf } from './records.js';
import { readRoom } from './room-record.js';
import { readEntity, readJob, readPast } from './world-records.js';

/** Throws a `CheckpointError` that gives the reason. */
export function openCheckpoint(schema: Schema, saved: Records | Uint8Array): Checkpoint {
  try {
    const checkpoint = read(schema, saved instanceof Uint8Array ? recordsOf(saved) : saved);
    check(schema, checkpoint);
    return checkpoint;
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new CheckpointError(`The checkpoint is damaged: ${error.message}.`);
  }
}

function read(schema: Schema, records: Records): Checkpoint {
  const head = records.get(ROOM_KEY);
  if (!head) throw new MalformedError("the room's record is missing");
  const room = readRoom(head, schema);
  const keys = [...records.keys()].filter((key) => key !== ROOM_KEY).sort((a, b) => a - b);
  const bytesOf = (key: number): Uint8Array => records.get(key) as Uint8Array;
  demand(keys.length === room.count, `it has ${keys.length} records in place of ${room.count}`);
  const checksum = keys.reduce((sum, key) => (sum + checksumOf(key, bytesOf(key))) >>> 0, 0);
  demand(checksum === room.checksum, 'its checksum is wrong');

  const entities: SavedEntity[] = [];
  const jobs: SavedJob[] = [];
  for (const key of keys.filter((other) => other !== PAST_KEY)) {
    const reader = new BitReader(bytesOf(key));
    if (key % 2 === 0) entities.push(readEntity(reader, schema, key / 2));
    else jobs.push(readJob(reader, schema, (key - 1) / 2));
    reader.end();
  }
  const past = records.has(PAST_KEY) ? readPast(bytesOf(PAST_KEY), schema) : [];
  return { ...room, entities, jobs, past };
}

function check(schema: Schema, checkpoint: Checkpoint): void {
  const { seats, entities, jobs, past, nextEntityId, nextJobId } = checkpoint;
  const areDistinct = (items: readonly unknown[]): boolean => new Set(items).size === items.length;
  const ownerIds = [0, ...seats.map(({ id }) => id)];
  const owners = new Set(ownerIds);
  const types = new Map(entities.map(({ id, type }) => [id, type]));
  const pilots = entities.filter(({ type, ownerId }) => type === schema.avatar && ownerId !== 0);

  demand(
    areDistinct(ownerIds) && areDistinct(seats.map(({ token }) => token)),
    'a player is in it twice',
  );
  demand(areDistinct(pilots.map(({ ownerId }) => ownerId)), 'a player has two avatars');
  demand(
    [...entities, ...jobs].every(({ ownerId }) => owners.has(ownerId)),
    'an owner is not in the room',
  );
  demand(
    [...entities, ...past].every(({ id }) => id < nextEntityId) &&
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
