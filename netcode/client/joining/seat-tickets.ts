/**
 * What a page leaves in its tab's storage, for the next page there to come back to its seat.
 * It is written only as the page goes, so a copy of a tab that is playing finds none.
 */
import type { SeatClaim } from '../../protocol/signals/join.js';

const KEY = 'tautline:seats';

export interface SeatTicket {
  readonly claim: SeatClaim;
  /** The server and the game. */
  readonly place: string;
  /** How the seat was asked for. */
  readonly wish: string;
  /** On the clock of `Date.now`. */
  readonly untilMs: number;
}

/** A tab's `sessionStorage`. It may throw at any use, as it does where a browser forbids it. */
export type TabStorage = () => Pick<Storage, 'getItem' | 'setItem'>;

export class SeatTickets {
  readonly #storage: TabStorage;

  constructor(storage: TabStorage) {
    this.#storage = storage;
  }

  put(ticket: SeatTicket): void {
    this.#change((tickets) => [ticket, ...tickets]);
  }

  /** Removes the newest that suits. */
  take(suits: (ticket: SeatTicket) => boolean): SeatTicket | undefined {
    let taken: SeatTicket | undefined;
    this.#change((tickets) => {
      taken = tickets.find(suits);
      return tickets.filter((ticket) => ticket !== taken);
    });
    return taken;
  }

  #change(edit: (tickets: SeatTicket[]) => SeatTicket[]): void {
    try {
      const storage = this.#storage();
      const stored: SeatTicket[] = JSON.parse(storage.getItem(KEY) ?? '[]');
      const tickets = edit(stored.filter(({ untilMs }) => untilMs > Date.now()));
      if (stored.length + tickets.length > 0) storage.setItem(KEY, JSON.stringify(tickets));
    } catch {
      // The next page then joins as a newcomer.
    }
  }
}
