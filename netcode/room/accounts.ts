/** The seats that each account has in any room of one process, so that its saves and loads keep their order. */

export interface AccountSeat {
  readonly account: string | undefined;
  readonly isAway: boolean;
  /** Set from when the player leaves until their `onLeave` has finished. */
  readonly leaveReason: unknown;
  /** The player has gone to another room. */
  giveUp(): void;
}

interface Entry {
  readonly seats: Set<AccountSeat>;
  readonly waiters: (() => void)[];
}

export class Accounts {
  private readonly byName = new Map<string | undefined, Entry>();

  add(seat: AccountSeat): void {
    if (seat.account === undefined) return;
    const entry = this.byName.get(seat.account) ?? { seats: new Set(), waiters: [] };
    this.byName.set(seat.account, entry);
    entry.seats.add(seat);
  }

  remove(seat: AccountSeat): void {
    const entry = this.byName.get(seat.account);
    if (!entry?.seats.delete(seat)) return;
    if (entry.seats.size === 0) this.byName.delete(seat.account);
    for (const wake of entry.waiters.splice(0)) wake();
  }

  /** A seat that was left to run out would save old state over what the account does meanwhile. */
  giveUpHeldSeats(account: string | undefined): void {
    for (const seat of this.byName.get(account)?.seats ?? []) if (seat.isAway) seat.giveUp();
  }

  /** False if none of the account's seats is being left. Otherwise `wake` runs once one has been. */
  awaitLeave(account: string | undefined, wake: () => void): boolean {
    const entry = this.byName.get(account);
    if (!entry || ![...entry.seats].some(({ leaveReason }) => leaveReason)) return false;
    entry.waiters.push(wake);
    return true;
  }
}
