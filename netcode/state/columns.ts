/**
 * The numbers that a room keeps about the fields of one entity type, in one array: a row for each
 * entity that has been written to, and in it a block for each slot. What a write costs is the memory
 * that it touches, and here that lies together.
 */
import type { EntityType } from '../schema/entity-type.js';
import type { HistoryLog } from './history-log.js';

/** Every block starts with the field's newest entry in the log and the tick of that, or NaN. */
export const [NEWEST, LAST_TICK] = [0, 1];
/** A quantized field's block goes on with its value's lanes, and then with what replication keeps. */
export const [LANES, MOTION] = [2, 5];
const MOTION_SIZE = 7;

export class Columns {
  numbers: Float64Array = new Float64Array(0);
  /** By slot: where its block starts in a row, and how many lanes its value has there. */
  readonly blocks: readonly number[];
  readonly lanes: readonly number[];
  private readonly rowSize: number;
  private end = 0;
  private readonly freeRows: number[] = [];

  constructor(
    type: EntityType,
    readonly log: HistoryLog,
  ) {
    let size = 0;
    this.lanes = type.quantizers.map((quantizer) => quantizer?.lanes ?? 0);
    this.blocks = this.lanes.map((lanes) => {
      const start = size;
      size += lanes > 0 ? MOTION + MOTION_SIZE : LANES;
      return start;
    });
    this.rowSize = size;
  }

  /** Returns where it starts. It holds NaN, and `numbers` may be another array now. */
  addRow(): number {
    const row = this.freeRows.pop() ?? this.end;
    if (row === this.end) this.end += this.rowSize;
    if (this.end > this.numbers.length) {
      const grown = new Float64Array(2 * this.end);
      grown.set(this.numbers);
      this.numbers = grown;
    }
    this.numbers.fill(Number.NaN, row, row + this.rowSize);
    return row;
  }

  freeRow(row: number): void {
    this.freeRows.push(row);
  }
}
