/** Which of a room's players are with this process, as a cluster counts them. */
import type { Connection } from '../../transport/connection.js';
import type { Voter } from '../cluster/leased-room.js';
import { VOTER_HEARD_MS } from '../cluster/timing.js';
import type { Seat } from '../room/seats/seat.js';

export class Attendance {
  /** It stays with a seat that has let go of it, as it still delivers the last messages. */
  private readonly lastConnection = new WeakMap<Seat, Connection>();
  /** Those who have left and know it, and so will ask no other process for their seats. */
  private readonly resigned = new WeakSet<Seat>();

  constructor(private readonly clock: () => number) {}

  follow(seat: Seat, connection: Connection): void {
    this.lastConnection.set(seat, connection);
    connection.whenClosed(({ code }) => {
      const isTold = code !== 'away' && this.clock() - connection.reachedAtMs < VOTER_HEARD_MS;
      if (seat.leaveReason && (code === 'closed' || isTold)) this.resigned.add(seat);
    });
  }

  /** Those who are leaving count only if all are, so that a room which is closing has voters too. */
  votersOf(seats: Iterable<Seat>): Voter[] {
    const present = [...seats].filter(({ isAdmitted, isAway }) => isAdmitted && !isAway);
    const staying = present.filter(({ leaveReason }) => !leaveReason);
    return (staying.length > 0 ? staying : present).map((seat) => {
      const { token } = seat;
      const isReached = (sinceMs: number): boolean =>
        (this.lastConnection.get(seat)?.reachedAtMs || Number.NEGATIVE_INFINITY) >= sinceMs;
      return {
        token,
        isAccountedFor: (sinceMs) =>
          seat.token === token && (this.resigned.has(seat) || isReached(sinceMs)),
      };
    });
  }

  arrivedOf(seats: Iterable<Seat>): Set<string> {
    const heard = [...seats].filter((seat) => this.lastConnection.get(seat)?.hasHeard);
    return new Set(heard.map(({ token }) => token));
  }
}
