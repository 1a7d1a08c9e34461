/** What a process remembers of the hosted rooms that it no longer has. The oldest is forgotten first. */
import type { Departure, HostedRoom } from './hosted-room.js';

const MAX_REMEMBERED = 100_000;

export class EndedRooms {
  /** By code: the one token that may reopen it, if any may. */
  private readonly tokens = new Map<string, string | undefined>();
  private readonly seats = new Set<string>();

  add(room: HostedRoom, departure: Departure): void {
    this.tokens.delete(room.code);
    this.tokens.set(room.code, departure === 'silent' ? room.token.text : undefined);
    if (departure !== 'sent-on')
      for (const seat of room.guestSeats.known.keys()) this.seats.add(seat);
    trim(this.tokens);
    trim(this.seats);
  }

  mayReopen(code: string, token: string): boolean {
    return !this.tokens.has(code) || this.tokens.get(code) === token;
  }

  hadSeat(digest: string): boolean {
    return this.seats.has(digest);
  }
}

function trim(all: Map<string, unknown> | Set<string>): void {
  for (const oldest of all.keys()) {
    if (all.size <= MAX_REMEMBERED) return;
    all.delete(oldest);
  }
}
