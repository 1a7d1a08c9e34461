/**
 * Says whether a host may run its room: only while the relay cannot have given it to another. That
 * takes the relay and over half of the voters to have lost the host, and a host stops before they say so.
 */

import type { Connection } from '../../transport/connection.js';
import { DOUBT_MS, TAKE_OVER } from '../protocol/signals/timing.js';
import type { Seat } from '../room/seats/seat.js';

export interface Lease {
  /** When the last ping that the relay has answered was sent. */
  readonly confirmedAtMs: number;
  /** Each list of voters that the relay may have as its newest. */
  readonly voterLists: readonly (readonly string[])[];
}

export class Quorum {
  private readonly doubtedUntilMs = new WeakMap<Connection, number>();

  /** Call it many times a second. */
  holds(lease: Lease, seats: ReadonlyMap<number, Seat>, nowMs: number): boolean {
    for (const { connection } of seats.values()) {
      if (connection?.reachedAtMs && nowMs - connection.reachedAtMs >= TAKE_OVER.leaseMs)
        this.doubtedUntilMs.set(connection, nowMs + DOUBT_MS);
    }
    if (nowMs - lease.confirmedAtMs < TAKE_OVER.leaseMs) return true;

    const reached = new Set<string>();
    for (const { token, connection } of seats.values()) {
      if (connection?.reachedAtMs && nowMs >= (this.doubtedUntilMs.get(connection) ?? nowMs))
        reached.add(token);
    }
    return lease.voterLists.every(
      (voters) => 2 * voters.filter((seat) => reached.has(seat)).length >= voters.length,
    );
  }
}
