/** What a relay knows of a hosted room's seats, by their digests. */

import { MAX_HOSTED_PLAYERS, type RoomStatus } from '../../protocol/signals/hosting.js';
import type { JoinRequest } from '../../protocol/signals/join.js';
import { TAKE_OVER } from '../../protocol/signals/timing.js';

const MAX_REMEMBERED = 1000;

type Guest = Pick<JoinRequest, 'account' | 'canHost'>;

export class GuestSeats {
  /** Those whose players the host says are in the room. No other may be shown the checkpoint. */
  seated: readonly string[] = [];
  /** That of the host's own player. */
  own: string | undefined;
  /** With those that have lately been left, oldest first. Only what the relay has seen for itself is in it. */
  readonly known = new Map<string, Guest>();
  private reclaimable: readonly string[] = [];
  private voters: readonly string[] = [];
  /** When each voter last said that they had lost the host. */
  private readonly votes = new Map<string, number>();

  get hasStandby(): boolean {
    return this.seated.some((seat) => this.known.get(seat)?.canHost);
  }

  get reclaimableBy(): string[] {
    return this.reclaimable.flatMap((seat) => this.known.get(seat)?.account ?? []);
  }

  report({ seats, reclaimable, voters, own }: Partial<RoomStatus>): void {
    const few = (all: readonly string[] = []): string[] => all.slice(0, MAX_HOSTED_PLAYERS);
    this.seated = few(seats);
    this.reclaimable = few(reclaimable);
    this.voters = few(voters);
    this.own = own;
    this.votes.clear();
    for (const seat of this.seated) this.remember(seat, {});
  }

  remember(seat: string, { account, canHost }: Guest): void {
    const before = this.known.get(seat);
    this.known.delete(seat);
    this.known.set(seat, {
      account: account ?? before?.account,
      canHost: canHost ?? before?.canHost,
    });
    const [oldest = ''] = this.known.keys();
    if (this.known.size > MAX_REMEMBERED) this.known.delete(oldest);
  }

  vote(seat: string, hasLostHost: boolean, nowMs: number): void {
    if (hasLostHost && this.voters.includes(seat)) this.votes.set(seat, nowMs);
    else this.votes.delete(seat);
  }

  haveMostLostHost(nowMs: number): boolean {
    const fresh = [...this.votes.values()].filter((atMs) => nowMs - atMs < TAKE_OVER.voteMs);
    return 2 * fresh.length > this.voters.length;
  }
}
