/** Keeps a room's checkpoint current wherever it is stored: at a relay, or in a cluster's store. */
import type { JobQueue } from '../jobs/job-queue.js';
import type { Checkpointer } from './checkpointer.js';
import type { Changes } from './format/records.js';

/** About a millisecond's work. */
const RECORDS_PER_STEP = 500;
/** A whole checkpoint follows a failure, and may well fail too. */
const RETRY_MS = { routine: 3000, firstCommit: 250 };

export interface CheckpointStore {
  readonly intervalMs: number;
  /** While it is false, nothing is saved and nothing is spent on it. */
  readonly isWanted: boolean;
  /** It takes writes from the room's one owner only, so joins, leaves and the close wait for it. */
  readonly isFenced?: boolean;
  save(changes: Changes, onDone: (isKept: boolean) => void): void;
}

export class CheckpointSchedule {
  private dueAtMs = Number.NEGATIVE_INFINITY;
  private commitRetryMs = RETRY_MS.firstCommit;
  private isSaving = false;
  private isStepDue = false;
  /** The commits that wait for the next checkpoint to begin, and for the one in progress. */
  private readonly forNext: (() => void)[] = [];
  private readonly forCurrent: (() => void)[] = [];

  /** `mayWrite` is false while the room's last checkpoint is on its way, and once the room has ended. */
  constructor(
    private readonly checkpointer: Checkpointer,
    private readonly store: CheckpointStore,
    private readonly jobs: JobQueue,
    private readonly mayWrite: () => boolean,
  ) {}

  afterTick(nowMs: number): void {
    if (!this.isStepDue) this.step(nowMs);
  }

  /** Takes a checkpoint as soon as it can, and calls back once that is kept. */
  commit(onKept: () => void): void {
    this.forNext.push(onKept);
    this.resume();
  }

  /** Commits go on as jobs, since a room that is closing has no ticks. */
  resume(afterMs = 0): void {
    if (this.isStepDue || !this.hasCommits) return;
    const step = (nowMs: number): void => {
      this.isStepDue = false;
      this.step(nowMs);
    };
    this.isStepDue = true;
    if (afterMs > 0) this.jobs.doTimer(afterMs, step);
    else this.jobs.doAsync(step);
  }

  private get hasCommits(): boolean {
    return this.forNext.length + this.forCurrent.length > 0;
  }

  private step(nowMs: number): void {
    const { checkpointer, store } = this;
    if (!this.mayWrite()) return;
    if (!store.isWanted) {
      if (checkpointer.hasBegun) checkpointer.startOver();
      this.resume(RETRY_MS.firstCommit);
      return;
    }
    if (this.isSaving) return;
    if (!checkpointer.isWriting) {
      const isDue = nowMs >= this.dueAtMs && checkpointer.unpublished <= RECORDS_PER_STEP;
      if (!isDue && !this.hasCommits) return;
      this.dueAtMs = nowMs + store.intervalMs;
      this.forCurrent.push(...this.forNext.splice(0));
    }
    const changes = checkpointer.write(RECORDS_PER_STEP);
    if (changes) this.save(changes, nowMs);
    else this.resume();
  }

  private save(changes: Changes, nowMs: number): void {
    const commits = this.forCurrent.splice(0);
    this.isSaving = true;
    this.store.save(changes, (isKept) => {
      this.isSaving = false;
      if (isKept) {
        for (const onKept of commits) onKept();
      } else {
        this.checkpointer.startOver();
        this.dueAtMs = nowMs + RETRY_MS.routine;
        this.forNext.unshift(...commits);
      }
      this.resume(isKept ? 0 : this.commitRetryMs);
      this.commitRetryMs = isKept
        ? RETRY_MS.firstCommit
        : Math.min(RETRY_MS.routine, 2 * this.commitRetryMs);
    });
  }
}
