/** Reads a run of entity records; see `record-format.ts`. It changes nothing, so a snapshot can still be dropped whole. */
import type { BitReader } from '../../transport/bits.js';
import { MalformedError } from '../../transport/errors.js';
import type { Quantizer } from '../schema/codecs/codec.js';
import type { EntityType } from '../schema/entity-type.js';
import type { Schema } from '../schema/schema.js';
import type { World } from '../state/world.js';
import { readMask } from './field-mask.js';
import { readLowBits } from './motion.js';
import {
  IdGaps,
  MAX_AGE,
  newShape,
  REMOVE,
  type RecordShape,
  SPAWN,
  typeBits,
  UPDATE,
} from './record-format.js';

export interface Waypoint {
  readonly tick: number;
  /** By slot. */
  readonly values: readonly unknown[];
}

export interface EntityRecord {
  readonly shape: Readonly<RecordShape>;
  readonly id: number;
  /** When it was spawned or removed. */
  readonly tick: number;
  /** How many ticks the entity is behind the snapshot. */
  readonly lag: number;
  /** Where it was on the way, oldest first, when it has run many inputs at once. */
  readonly path: readonly Waypoint[];
  /** By slot. Undefined outside the mask, and for low bits of a value that the client lacks. */
  readonly values: readonly unknown[];
}

export function readRecords(
  reader: BitReader,
  schema: Schema,
  tick: number,
  world: World,
): EntityRecord[] {
  const records: EntityRecord[] = [];
  let shape: RecordShape | undefined;
  let older: RecordShape | undefined;
  const ids = new IdGaps();
  ids.reset();
  for (;;) {
    let restarts = false;
    if (!reader.flag()) {
      if (!reader.flag()) break;
      restarts = reader.flag();
      if (reader.flag())
        [older, shape] = [shape, reader.flag() ? older : readShape(reader, schema)];
    }
    if (!shape) throw new MalformedError('a record has no shape');
    const id = ids.read(reader, restarts);

    const { kind, type, mask, nearMask, width } = shape;
    const age = kind === UPDATE ? 0 : reader.bits(7);
    const isAvatar = type === schema.avatar;
    const lag = isAvatar && reader.flag() ? reader.uint(tick) : 0;
    const path =
      isAvatar && kind === UPDATE && reader.flag() ? readPath(reader, type, mask, tick - lag) : [];
    const known = nearMask === 0 ? undefined : world.find(id);
    const held = known && known.type === type && !known.isDespawned ? known.values : undefined;
    const values = (type?.slots ?? []).map(({ bit, codec, index }) => {
      if (nearMask & bit)
        return readLowBits(reader, codec.quantizer as Quantizer, width, held?.[index]);
      return mask & bit ? codec.read(reader) : undefined;
    });
    const isAncient = kind === SPAWN && age === MAX_AGE;
    records.push({
      shape,
      id,
      tick: isAncient ? Number.NEGATIVE_INFINITY : tick - age,
      lag,
      path,
      values,
    });
  }
  reader.align();
  return records;
}

function readShape(reader: BitReader, schema: Schema): RecordShape {
  const shape = newShape();
  const kind = reader.bits(2);
  shape.mask = 0;
  if (kind === REMOVE) return shape;
  const type = schema.entities.items[reader.bits(typeBits(schema))];
  if (!type || (kind !== SPAWN && kind !== UPDATE))
    throw new MalformedError('an unknown kind or type');
  shape.kind = kind;
  shape.type = type;
  if (kind === SPAWN) {
    shape.owned = reader.flag();
    shape.mask = type.visibleMask(shape.owned);
    return shape;
  }
  shape.mask = readMask(reader, type, -1);
  if (reader.flag()) {
    for (const { bit } of type.slotsIn(shape.mask & type.quantizedMask)) {
      if (reader.flag()) shape.nearMask |= bit;
    }
    shape.width = 2 * (reader.bits(3) + 1);
  }
  shape.waited = reader.flag() ? reader.bits(6) : 0;
  return shape;
}

function readPath(reader: BitReader, type: EntityType, mask: number, ownTick: number): Waypoint[] {
  const gliding = mask & type.continuousMask;
  return Array.from({ length: reader.bits(4) }, () => ({
    tick: ownTick - reader.uint(),
    values: type.slots.map(({ bit, codec }) => (gliding & bit ? codec.read(reader) : undefined)),
  }));
}
