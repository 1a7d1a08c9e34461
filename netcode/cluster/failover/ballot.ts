/** Gathers the players who have lost one room. A vote is a handshake that waits, so it cannot be stale. */
import type { JobQueue } from '../../jobs/job-queue.js';
import { isMajority } from '../quorum.js';
import type { RoomRecord } from '../store/store.js';
import { VOTE_HELD_MS } from '../timing.js';

type Settle = (isCarried: boolean) => void;

export class Ballots {
  /** By a room's code and fence, and then by seat. */
  private readonly open = new Map<string, Map<string, Settle>>();

  constructor(private readonly jobs: JobQueue) {}

  /** Resolves to true once most of the room's voters are waiting here, or to false in a while. */
  vote({ code, fence, voters }: RoomRecord, seat: string): Promise<boolean> {
    const { open, jobs } = this;
    const key = `${code} ${fence}`;
    const votes = open.get(key) ?? new Map<string, Settle>();
    votes.get(seat)?.(false);
    return new Promise((resolve) => {
      const settle: Settle = (isCarried) => {
        jobs.cancel(timeout);
        votes.delete(seat);
        if (votes.size === 0) open.delete(key);
        resolve(isCarried);
      };
      const timeout = jobs.doTimer(VOTE_HELD_MS, () => settle(false));
      open.set(key, votes.set(seat, settle));
      if (isMajority(voters, votes)) for (const each of [...votes.values()]) each(true);
    });
  }
}
