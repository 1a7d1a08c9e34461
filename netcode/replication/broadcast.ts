/** One snapshot's changes that everyone may see. They are encoded once, and copied to each client. */
import { BitWriter } from '../../transport/bits.js';
import { LIMITS } from '../../transport/limits.js';
import { MAX_HORIZON, NEVER } from '../protocol/motion.js';
import { isSameShape, newShape, type RecordShape } from '../protocol/record-format.js';
import type { Schema } from '../schema/schema.js';
import { RecordWriter, type Round, shapeUpdate } from './record-writer.js';
import type { Replica } from './replica.js';

/** Leaves room for the smallest header, and an empty run of the client's own records. */
const CHUNK_BYTES = LIMITS.payloadBytes - 16;
const BLOCK_BYTES = 16 * 1024;
/** A client is served the first encoding that reaches back to its last ack. */
const HORIZONS = [MAX_HORIZON / 4, MAX_HORIZON, Number.POSITIVE_INFINITY];
/** Past this many shapes, grouping would cost more than it saves. */
const MAX_GROUPS = 16;

export interface Change {
  readonly entity: Replica;
  readonly mask: number;
  readonly waited: number;
}

/** What fits one packet. */
export interface Chunk {
  readonly bytes: Uint8Array;
  readonly changes: readonly Change[];
  readonly round: number;
}

export function unsuperseded({ changes, round }: Chunk): Change[] {
  const queued: Change[] = [];
  for (const { entity, mask } of changes) {
    const left = entity.unsupersededSince(round, mask);
    if ((left !== 0 || mask === 0) && !entity.isDespawned)
      queued.push({ entity, mask: left, waited: 0 });
  }
  return queued;
}

export class Broadcast {
  changes: Change[] = [];
  private round: Round = { number: 0, tick: 0 };
  private encodings: (Chunk[] | undefined)[] = [];
  private readonly repairs = new Map<Chunk, Chunk[]>();
  private readonly writer = new BitWriter(BLOCK_BYTES);
  private readonly records: RecordWriter;

  constructor(schema: Schema) {
    this.records = new RecordWriter(schema, this.writer);
  }

  begin(round: Round): void {
    this.round = round;
    this.changes = [];
    this.encodings = [];
    if (this.repairs.size > 0) this.repairs.clear();
  }

  /** `knownRound` is the last one whose whole broadcast the client has. */
  chunksFor(knownRound: number): readonly Chunk[] {
    const { number } = this.round;
    let index = 0;
    while (number - knownRound > (HORIZONS[index] as number)) index++;
    this.encodings[index] ??= this.encode(this.changes, number - (HORIZONS[index] as number));
    return this.encodings[index] as Chunk[];
  }

  /** The present values of what a lost chunk held. Clients that lost the same one share these too. */
  repairOf(lost: Chunk): readonly Chunk[] {
    const repair = this.repairs.get(lost) ?? this.encode(unsuperseded(lost), NEVER);
    this.repairs.set(lost, repair);
    return repair;
  }

  private encode(changes: readonly Change[], knownRound: number): Chunk[] {
    const { writer, records } = this;
    const ordered = this.groupedByShape(changes, knownRound);
    const chunks: Chunk[] = [];
    for (let from = 0, to = 0; from < ordered.length; from = to) {
      records.begin(this.round, CHUNK_BYTES);
      for (; to < ordered.length; to++) {
        const { entity, mask, waited } = ordered[to] as Change;
        if (!records.update(entity, mask, waited, knownRound)) break;
      }
      records.end();
      chunks.push({
        bytes: writer.take(),
        changes: ordered.slice(from, to),
        round: this.round.number,
      });
    }
    return chunks;
  }

  private groupedByShape(changes: readonly Change[], knownRound: number): Change[] {
    const shapes: RecordShape[] = [];
    const groups: Change[][] = [];
    const shape = newShape();
    for (const change of changes) {
      shapeUpdate(shape, change.entity, change.mask, change.waited, knownRound, this.round.number);
      let index = 0;
      while (index < shapes.length && !isSameShape(shapes[index] as RecordShape, shape)) index++;
      if (index === shapes.length && index < MAX_GROUPS) shapes.push({ ...shape });
      groups[index] ??= [];
      groups[index]?.push(change);
    }
    return ([] as Change[]).concat(...groups);
  }
}
