/** The seats that each account has in any room of one process, so that its saves and loads keep their order. */

export interface AccountSeat {
  readonly account: string | undefined;
  /** Its connection has died. */
  readonly isReclaimable: boolean;
  /** Its connection may have, which the next few seconds will show. */
  readonly isQuiet: boolean;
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
    for (const seat of this.seatsOf(account)) if (seat.isReclaimable) seat.giveUp();
  }

  hasQuietSeat(account: string | undefined): boolean {
    return this.seatsOf(account).some(({ isQuiet, isReclaimable }) => isQuiet && !isReclaimable);
  }

  /** False if none of the account's seats is being left. Otherwise `wake` runs once one has been. */
  awaitLeave(account: string | undefined, wake: () => void): boolean {
    const isLeaving = this.seatsOf(account).some(({ leaveReason }) => leaveReason);
    if (isLeaving) this.byName.get(account)?.waiters.push(wake);
    return isLeaving;
  }

  private seatsOf(account: string | undefined): AccountSeat[] {
    return [...(this.byName.get(account)?.seats ?? [])];
  }
}
