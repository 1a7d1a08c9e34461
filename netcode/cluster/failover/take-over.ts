/** Decides what becomes of a client whose room has no living owner, or has been handed to this process. */
import { ConnectionError } from '../../protocol/errors.js';
import type { Host } from '../../protocol/signals/hosting.js';
import { isCutOff, type Join, type Route } from '../../relay/routing.js';
import type { Member } from '../member.js';
import type { Peers } from '../peers.js';
import { canContinue, type Found, holds, type RoomRecord } from '../store/store.js';
import { CANDIDACY_MS, INSIST_AFTER_SILENCE_MS, VOTE_AFTER_SILENCE_MS } from '../timing.js';
import type { Adoption } from './adoption.js';
import { Ballots } from './ballot.js';
import type { RunnerCheck } from './runner-check.js';

/** A host that has been given its room opens it within a handshake. */
const HOST_OPENS_MS = 5000;

const stranded = (): ConnectionError =>
  new ConnectionError(
    'unreachable',
    "The room's server has stopped. It goes on if its players come back.",
  );

export class TakeOver {
  private readonly ballots: Ballots;

  constructor(
    private readonly member: Member,
    private readonly peers: Peers,
    private readonly adoption: Adoption,
    private readonly runners: RunnerCheck,
  ) {
    this.ballots = new Ballots(member.parts.jobs);
  }

  /** Undefined if the client is to try again. A room that has been taken in is in the directory. */
  async route(signal: Join | Host, found: Found): Promise<Route | undefined> {
    const { room } = found;
    if (signal.type === 'host') {
      if (!room.hosted || signal.token !== room.key) throw stranded();
      return this.isAble(room) ? this.claimHosted(room) : this.toPeer(room);
    }
    const { seat = '' } = signal.request;
    const isMissed = isCutOff(signal) && holds(room.seats, [seat]);
    // A lease that has ended may mean only that its owner has lost the store.
    if (room.hosted || !(room.runner === '' || isMissed)) throw stranded();
    const isAssigned = found.owner?.id === this.member.id;
    if (!isAssigned && !this.isAble(room)) return this.toPeer(room);

    const state = await this.runners.stateOf(found);
    const { silentMs = VOTE_AFTER_SILENCE_MS } = signal;
    if (state === 'alive' && silentMs < INSIST_AFTER_SILENCE_MS) return { url: room.runnerUrl };
    if (state !== 'stopped') {
      if (silentMs < VOTE_AFTER_SILENCE_MS || !holds(room.voters, [seat])) return undefined;
      const url = await this.candidateFor(room);
      // One whose vote has lapsed is told to dial here again, rather than go round all addresses.
      if (url !== this.member.url || !(await this.ballots.vote(room, seat))) return { url };
    }
    await this.adoption.adopt(found);
    return undefined;
  }

  private isAble(room: RoomRecord): boolean {
    return !this.member.isDraining && canContinue(this.member.self, room);
  }

  private toPeer(room: RoomRecord): Route | undefined {
    const peer = this.peers.choose((other) => canContinue(other, room), 0);
    return peer && { url: peer.url };
  }

  /** The first process that a voter reaches gathers all the votes. */
  private async candidateFor({ code, fence }: RoomRecord): Promise<string> {
    const { url, parts } = this.member;
    const sharing = { keptMs: CANDIDACY_MS, renewals: 0 };
    return (await parts.store.share(`candidate:${code}:${fence}`, url, sharing)).value;
  }

  private async claimHosted(room: RoomRecord): Promise<Route | undefined> {
    const { member } = this;
    const { jobs, directory } = member.parts;
    const lease = await member.claim(room);
    if (!lease) return undefined;
    jobs.doTimer(HOST_OPENS_MS, () => {
      const isUnused = member.leases.get(room.code) === lease && !directory.peek(room.code);
      if (isUnused) member.end(room.code, { owner: '' });
    });
    // One that has ended is opened anew, within the limits on rooms.
    return { isClaimed: !room.isClosed };
  }
}
