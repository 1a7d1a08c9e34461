/** Keeps a simulated room's checkpoint, as a relay or Redis would. */

import type { CheckpointStore } from '../migration/checkpoint-schedule.js';
import { type Changes, KeptCheckpoint } from '../migration/format/records.js';

const KEPT_SIZES = 256;

export class SimulatedStore implements CheckpointStore {
  readonly kept = new KeptCheckpoint();
  /** How many bytes each of the newest took to send. */
  readonly sizes: number[] = [];
  readonly isWanted: boolean;

  constructor(readonly intervalMs: number = Number.POSITIVE_INFINITY) {
    if (!(intervalMs >= 0)) throw new RangeError(`checkpointMs is ${intervalMs}. Give 0 or more.`);
    this.isWanted = Number.isFinite(intervalMs);
  }

  get isFenced(): boolean {
    return this.isWanted;
  }

  save(changes: Changes, onDone: (isKept: boolean) => void): void {
    if (this.sizes.push(changes.length) > KEPT_SIZES) this.sizes.shift();
    onDone(this.kept.apply(changes));
  }
}
