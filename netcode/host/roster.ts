/** What a host tells its relay of a room's seats, and which of them could run the room next. */
import type { RoomStatus } from '../protocol/signals/hosting.js';
import type { Authority } from '../room/authority.js';
import type { Seat } from '../room/seats/seat.js';

const tokensOf = (seats: readonly Seat[]): string[] => seats.map(({ token }) => token);

export class Roster {
  /** The seats whose clients have said that they would not host. */
  private readonly unwilling = new WeakSet<Seat>();

  /** `own` is the token of the host's own seat. */
  constructor(
    private readonly room: Authority,
    private readonly own: string,
  ) {}

  /** The host's own is one, as its page may be reloaded. */
  get willing(): Seat[] {
    return this.room.playing.filter((seat) => !this.unwilling.has(seat));
  }

  onAdmitted(seat: Seat, canHost: boolean | undefined): void {
    if (canHost) this.unwilling.delete(seat);
    else this.unwilling.add(seat);
  }

  status(mayMigrate: boolean): RoomStatus {
    const { playing, seatsTaken, terms, lifecycle } = this.room;
    return {
      players: seatsTaken,
      seats: tokensOf(playing),
      reclaimable: tokensOf(playing.filter(({ isReclaimable }) => isReclaimable)),
      voters: mayMigrate ? tokensOf(this.voters) : [],
      own: this.own,
      isLocked: terms.isLocked || lifecycle.closing !== undefined,
      published: terms.published,
    };
  }

  /** The guests who are there, or else those who are away. None if no guest could take the room over. */
  private get voters(): Seat[] {
    const guests = this.room.playing.filter(({ token }) => token !== this.own);
    if (guests.every((seat) => this.unwilling.has(seat))) return [];
    const present = guests.filter(({ isAway }) => !isAway);
    return present.length > 0 ? present : guests;
  }
}
