/** Has a room stored before it does what cannot be taken back: letting a player in, `onLeave` and `onClose`. */
import type { RuleQueue } from './rules/rule-queue.js';
import { saveEntity } from './saved-room.js';
import type { Seat } from './seats/seat.js';

/** Only a rule that keeps writing from outside the room's ticks can use these up. */
const MAX_TRIES = 5;

/** Calls back once the room, as it is now, is in a store that no other owner can write to. */
export type Commit = (onStored: () => void) => void;

export class WriteAhead {
  private waiting = 0;
  private holding = 0;

  /** With no `commit`, nothing waits. */
  constructor(
    private readonly queue: RuleQueue,
    private readonly commit: Commit | undefined,
  ) {}

  get isIdle(): boolean {
    return this.waiting === 0;
  }

  /** No tick or rule may run meanwhile. */
  get isHolding(): boolean {
    return this.holding > 0;
  }

  afterCommit(job: () => void, onStored?: () => void): void {
    if (!this.commit) {
      job();
      return;
    }
    this.waiting++;
    this.commit(() => {
      onStored?.();
      this.queue.do(() => {
        this.waiting--;
        job();
      });
    });
  }

  /** For what a crash should not undo, and nothing waits for. */
  commitSoon(): void {
    this.commit?.(() => {});
  }

  /**
   * Runs `job` once the store has what the seat owns just as it is then. If play changed that while
   * it was being stored, the room stands still for the next try.
   */
  afterStoringLeave(seat: Seat, job: () => void, tries = 0): void {
    if (!this.commit || tries === MAX_TRIES || isAsStored(seat)) {
      job();
      return;
    }
    const hold = tries > 0 ? 1 : 0;
    seat.ownedAtLeave = Array.from(seat.owned, saveEntity);
    this.holding += hold;
    this.afterCommit(
      () => this.afterStoringLeave(seat, job, tries + 1),
      () => {
        this.holding -= hold;
      },
    );
  }
}

function isAsStored({ owned, ownedAtLeave }: Seat): boolean {
  if (ownedAtLeave?.length !== owned.size) return false;
  return [...owned].every(({ id, values }, index) => {
    const stored = ownedAtLeave[index];
    return stored?.id === id && stored.values.every((value, slot) => value === values[slot]);
  });
}
