/** Writes a run of entity records; see `record-format.ts`. Values are always the present ones. */
import type { BitWriter } from '../../transport/bits.js';
import { writeMask } from '../protocol/field-mask.js';
import { widthFor, writeLowBits } from '../protocol/motion.js';
import {
  IdGaps,
  isSameShape,
  MAX_AGE,
  MAX_WAITED,
  newShape,
  REMOVE,
  type RecordKind,
  type RecordShape,
  SPAWN,
  typeBits,
  UPDATE,
} from '../protocol/record-format.js';
import type { Quantizer } from '../schema/codecs/codec.js';
import type { EntityType } from '../schema/entity-type.js';
import type { FieldInfo } from '../schema/record-type.js';
import type { Schema } from '../schema/schema.js';
import { lowestSlot, type Replica } from './replica.js';

/** The moment that a snapshot is of. Rounds count snapshots. */
export interface Round {
  readonly number: number;
  readonly tick: number;
}

/** `knownRound` is a snapshot whose values of these fields the client is sure to have. */
export function shapeUpdate(
  shape: RecordShape,
  entity: Replica,
  mask: number,
  waited: number,
  knownRound: number,
  round: number,
): RecordShape {
  let nearMask = 0;
  let width = 0;
  const { type, motion } = entity;
  if (motion && type.updateInterval === 1) {
    for (let rest = mask & type.quantizedMask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      const needed = widthFor(motion, slot, knownRound, round);
      if (needed === 0 || needed >= (type.quantizers[slot] as Quantizer).bits) continue;
      nearMask |= 1 << slot;
      width = Math.max(width, needed);
    }
  }
  fill(shape, UPDATE, type, mask, false);
  shape.nearMask = nearMask;
  shape.width = width;
  shape.waited = mask & type.continuousMask ? Math.min(MAX_WAITED, waited) : 0;
  return shape;
}

function fill(
  shape: RecordShape,
  kind: RecordKind,
  type: EntityType | undefined,
  mask: number,
  owned: boolean,
): RecordShape {
  shape.kind = kind;
  shape.type = type;
  shape.mask = mask;
  shape.owned = owned;
  shape.nearMask = shape.width = shape.waited = 0;
  return shape;
}

/** Each method that adds a record returns whether it fitted. After one has not, end the run. */
export class RecordWriter {
  private last = newShape();
  private older = newShape();
  private next = newShape();
  private readonly ids = new IdGaps();
  private maxBits = 0;
  private round: Round = { number: 0, tick: 0 };

  constructor(
    private readonly schema: Schema,
    private readonly writer: BitWriter,
  ) {}

  begin(round: Round, maxBytes: number): void {
    this.round = round;
    this.maxBits = 8 * maxBytes - 2;
    this.ids.reset();
    this.last.mask = this.older.mask = -1;
  }

  end(): void {
    this.writer.bits(0, 2);
    this.writer.align();
  }

  update(entity: Replica, mask: number, waited: number, knownRound: number): boolean {
    shapeUpdate(this.next, entity, mask, waited, knownRound, this.round.number);
    return this.add(entity, true) || (entity.pathTicks !== undefined && this.add(entity, false));
  }

  spawn(entity: Replica, owned: boolean): boolean {
    fill(this.next, SPAWN, entity.type, entity.type.visibleMask(owned), owned);
    return this.add(entity, false);
  }

  remove(entity: Replica): boolean {
    fill(this.next, REMOVE, undefined, 0, false);
    return this.add(entity, false);
  }

  private add(entity: Replica, withPath: boolean): boolean {
    const { writer, next: shape } = this;
    const mark = writer.bitLength;
    const isNewShape = !isSameShape(shape, this.last);
    const restarts = entity.id <= this.ids.last;
    if (isNewShape || restarts) writer.bits(0b0100 | (restarts ? 2 : 0) | (isNewShape ? 1 : 0), 4);
    else writer.bits(1, 1);
    if (isNewShape && !writer.flag(isSameShape(shape, this.older))) this.writeShape(shape);
    this.ids.write(writer, entity.id, restarts);
    if (shape.kind !== UPDATE) {
      const since = shape.kind === SPAWN ? entity.spawnTick : entity.despawnTick;
      writer.bits(Math.max(0, Math.min(MAX_AGE, this.round.tick - since)), 7);
    }
    if (shape.type === this.schema.avatar) this.writeLagAndPath(entity, shape, withPath);
    this.writeValues(entity, shape);

    if (writer.bitLength > this.maxBits) {
      writer.rewind(mark);
      return false;
    }
    this.ids.advance(entity.id, restarts);
    if (isNewShape) [this.next, this.older, this.last] = [this.older, this.last, shape];
    return true;
  }

  private writeShape({ kind, type, mask, nearMask, width, waited, owned }: RecordShape): void {
    const { writer } = this;
    writer.bits(kind, 2);
    if (!type) return;
    writer.bits(type.index, typeBits(this.schema));
    if (kind === SPAWN) {
      writer.flag(owned);
      return;
    }
    writeMask(writer, type, mask);
    if (writer.flag(nearMask !== 0)) {
      for (let rest = mask & type.quantizedMask; rest !== 0; rest &= rest - 1) {
        writer.flag((nearMask & rest & -rest) !== 0);
      }
      writer.bits(width / 2 - 1, 3);
    }
    if (writer.flag(waited > 0)) writer.bits(waited, 6);
  }

  private writeLagAndPath(entity: Replica, { kind, mask }: RecordShape, withPath: boolean): void {
    const { writer } = this;
    const { tick } = this.round;
    const { type, pathTicks, lag } = entity;
    if (writer.flag(lag > 0)) writer.uint(lag);
    if (kind !== UPDATE) return;
    const glides = (mask & type.continuousMask) !== 0 && !(mask & type.teleport.bit);
    const path = withPath && glides ? pathTicks : undefined;
    writer.flag(path !== undefined);
    if (!path) return;
    writer.bits(path.length, 4);
    for (const pathTick of path) {
      writer.uint(tick - lag - pathTick);
      for (const field of type.slotsIn(mask & type.continuousMask)) {
        field.codec.write(writer, entity.at(field, pathTick));
      }
    }
  }

  private writeValues(
    { type, values, motion }: Replica,
    { mask, nearMask, width }: RecordShape,
  ): void {
    for (let rest = mask; rest !== 0; rest &= rest - 1) {
      const slot = lowestSlot(rest);
      if (motion && nearMask & (1 << slot)) {
        writeLowBits(this.writer, motion, slot, (type.quantizers[slot] as Quantizer).lanes, width);
      } else {
        (type.slots[slot] as FieldInfo).codec.write(this.writer, values[slot]);
      }
    }
  }
}
