/**
 * One entity's news in a snapshot. Values are absolute and rounded.
 *
 *   kind:2  id:uint, then for a
 *     despawn   age:uint
 *     spawn     type:uint  owned:1  age:uint  lag  every visible value
 *     update    mask  lag  path  the values in mask
 *
 * Only the avatar type has the last two:
 *   lag    [ticks:uint]
 *   path   [count:4  { ticksBefore:uint  the continuous values in mask } x count]
 */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import { MalformedError } from '../../transport/errors.js';
import type { EntityType } from '../game/entity-type.js';
import type { Schema } from '../game/schema.js';
import type { EntityState } from '../world/entity-state.js';
import { readMask, writeMask } from './field-mask.js';

const KINDS = ['end', 'update', 'spawn', 'despawn'] as const;
export const MAX_WAYPOINTS = 15;
/** An age this great stands for any greater one, and still takes a single byte. */
const MAX_AGE = 127;

export type RecordKind = Exclude<(typeof KINDS)[number], 'end'>;

export interface Waypoint {
  readonly tick: number;
  /** By slot. */
  readonly values: readonly unknown[];
}

export type EntityRecord =
  | { readonly kind: 'despawn'; readonly id: number; readonly tick: number }
  | (StateRecord & { readonly kind: 'spawn'; readonly owned: boolean; readonly tick: number })
  | (StateRecord & { readonly kind: 'update' });

export interface StateRecord {
  readonly id: number;
  readonly type: EntityType;
  readonly mask: number;
  /** How many ticks the entity is behind the snapshot. */
  readonly lag: number;
  /** Where it was on the way, oldest first, when it has run many inputs at once. */
  readonly path: readonly Waypoint[];
  readonly values: readonly unknown[];
}

export interface Draft {
  readonly kind: RecordKind;
  readonly entity: EntityState;
  readonly mask: number;
  readonly owned: boolean;
  readonly pathTicks: readonly number[];
}

export function writeRecord(writer: BitWriter, schema: Schema, tick: number, draft: Draft): void {
  const { kind, entity, mask, pathTicks } = draft;
  const { type } = entity;
  const writeAge = (since: number): void => writer.uint(Math.min(MAX_AGE, tick - since));
  writer.bits(KINDS.indexOf(kind), 2);
  writer.uint(entity.id);
  if (kind === 'despawn') {
    writeAge(entity.despawnTick);
    return;
  }
  if (kind === 'spawn') {
    writer.uint(type.index);
    writer.flag(draft.owned);
    writeAge(entity.spawnTick);
  } else {
    writeMask(writer, type, mask);
  }
  if (type === schema.avatar) {
    const ownTick = entity.ownTick ?? tick;
    if (writer.flag(ownTick < tick)) writer.uint(tick - ownTick);
    if (kind === 'update' && writer.flag(pathTicks.length > 0)) {
      writer.bits(pathTicks.length, 4);
      for (const pathTick of pathTicks) {
        writer.uint(ownTick - pathTick);
        for (const field of type.slotsIn(mask & type.continuousMask)) {
          field.codec.write(writer, entity.at(field, pathTick));
        }
      }
    }
  }
  for (const { bit, codec, index } of type.slots) {
    if (mask & bit) codec.write(writer, entity.values[index]);
  }
}

export function writeEndOfRecords(writer: BitWriter): void {
  writer.bits(KINDS.indexOf('end'), 2);
}

/** Changes nothing, so that a snapshot can still be dropped whole. */
export function readRecords(
  reader: BitReader,
  schema: Schema,
  tick: number,
  find: (id: number) => EntityState | undefined,
): EntityRecord[] {
  const readLag = (type: EntityType): number =>
    type === schema.avatar && reader.flag() ? reader.uint(tick) : 0;
  const records: EntityRecord[] = [];
  for (let kind = KINDS[reader.bits(2)]; kind !== 'end'; kind = KINDS[reader.bits(2)]) {
    const id = reader.uint();
    const known = find(id);
    if (id === 0 || records.some((record) => record.id === id)) {
      throw new MalformedError('an id is zero, or named twice');
    }
    if (kind === 'despawn') {
      records.push({ kind, id, tick: tick - reader.uint(MAX_AGE) });
    } else if (kind === 'spawn') {
      const types = schema.entities.items;
      const type = types[reader.uint(types.length - 1)] as EntityType;
      const owned = reader.flag();
      if (known && (known.type !== type || (known.ownerId !== 0) !== owned)) {
        throw new MalformedError('an entity is spawned again as another');
      }
      const age = reader.uint(MAX_AGE);
      const spawnTick = age < MAX_AGE ? tick - age : Number.NEGATIVE_INFINITY;
      const mask = type.visibleMask(owned);
      const lag = readLag(type);
      const values = readValues(reader, type, mask);
      records.push({ kind, id, type, owned, tick: spawnTick, mask, lag, path: [], values });
    } else {
      if (!known) throw new MalformedError('an unknown entity is updated');
      const { type } = known;
      const mask = readMask(reader, type, type.visibleMask(known.ownerId !== 0));
      const lag = readLag(type);
      const count = type === schema.avatar && reader.flag() ? reader.bits(4) : 0;
      const path = Array.from({ length: count }, () => ({
        tick: tick - lag - reader.uint(),
        values: readValues(reader, type, mask & type.continuousMask),
      }));
      const values = readValues(reader, type, mask);
      records.push({ kind: 'update', id, type, mask, lag, path, values });
    }
  }
  return records;
}

function readValues(reader: BitReader, type: EntityType, mask: number): unknown[] {
  return type.slots.map(({ bit, codec }) => (mask & bit ? codec.read(reader) : undefined));
}
