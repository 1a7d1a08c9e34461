/** Keeps a room's checkpoint current wherever it is stored: at a relay, or in a cluster's store. */
import type { Checkpointer } from './checkpointer.js';
import type { Changes } from './format/records.js';

/** About a millisecond's work. */
const RECORDS_PER_TICK = 500;
/** A whole checkpoint follows a failure, and may well fail too. */
const RETRY_MS = 3000;

export interface CheckpointStore {
  readonly intervalMs: number;
  /** While it is false, nothing is saved and nothing is spent on it. */
  readonly isWanted: boolean;
  save(changes: Changes, onDone: (isKept: boolean) => void): void;
}

export class CheckpointSchedule {
  private dueAtMs = Number.NEGATIVE_INFINITY;
  private isWaiting = false;

  constructor(
    private readonly checkpointer: Checkpointer,
    private readonly store: CheckpointStore,
  ) {}

  afterTick(nowMs: number): void {
    const { checkpointer, store } = this;
    if (!store.isWanted) {
      if (checkpointer.hasBegun) checkpointer.startOver();
      return;
    }
    if (this.isWaiting) return;
    if (!checkpointer.isWriting) {
      if (nowMs < this.dueAtMs || checkpointer.unpublished > RECORDS_PER_TICK) return;
      this.dueAtMs = nowMs + store.intervalMs;
    }
    const changes = checkpointer.write(RECORDS_PER_TICK);
    if (!changes) return;
    this.isWaiting = true;
    store.save(changes, (isKept) => {
      this.isWaiting = false;
      if (isKept) return;
      checkpointer.startOver();
      this.dueAtMs = nowMs + RETRY_MS;
    });
  }
}
