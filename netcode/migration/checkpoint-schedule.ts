/** Keeps a room's checkpoint current with whoever keeps it: a relay, or a cluster's store. */
import type { Checkpointer } from './checkpointer.js';
import type { Changes } from './format/records.js';

/** About a millisecond's work. */
const RECORDS_PER_TICK = 500;
/** A whole checkpoint follows a failure, and may well fail too. */
const RETRY_MS = 3000;

export interface Keeper {
  readonly intervalMs: number;
  /** While it is false, nothing is saved and nothing is spent on it. */
  readonly isWanted: boolean;
  keep(changes: Changes, onDone: (isKept: boolean) => void): void;
}

export class Saver {
  private dueAtMs = Number.NEGATIVE_INFINITY;
  private isWaiting = false;

  constructor(
    private readonly checkpointer: Checkpointer,
    private readonly keeper: Keeper,
  ) {}

  afterTick(nowMs: number): void {
    const { checkpointer, keeper } = this;
    if (!keeper.isWanted) {
      if (checkpointer.hasBegun) checkpointer.startOver();
      return;
    }
    if (this.isWaiting) return;
    if (!checkpointer.isWriting) {
      if (nowMs < this.dueAtMs) return;
      this.dueAtMs = nowMs + keeper.intervalMs;
    }
    const changes = checkpointer.write(RECORDS_PER_TICK);
    if (!changes) return;
    this.isWaiting = true;
    keeper.keep(changes, (isKept) => {
      this.isWaiting = false;
      if (isKept) return;
      checkpointer.startOver();
      this.dueAtMs = nowMs + RETRY_MS;
    });
  }
}
