/** Empties a process that is to stop: each room is handed to another, parked in the store, or played out. */
import { sleep } from '../jobs/steps.js';
import type { Changes } from '../migration/format/records.js';
import type { ListedRoom } from '../relay/directory.js';
import type { Adoption } from './adoption.js';
import { isDedicated, type LeasedRoom } from './leased-room.js';
import type { Member } from './member.js';
import type { Moves } from './moves.js';
import type { Peers } from './peers.js';
import type { RoomLease } from './room-lease.js';
import { canContinue, type Peer, type WriteResult } from './store.js';

const POLL_MS = 250;
/** How many leases the store is waited for, once the matches are over. */
const LAST_LEASES = 2;

export interface DrainParts {
  readonly member: Member;
  readonly moves: Moves;
  readonly peers: Peers;
  readonly adoption: Adoption;
  readonly drainMs: number;
  readonly park: boolean;
}

export class Drain {
  private readonly member: Member;
  private deadlineMs = Number.POSITIVE_INFINITY;

  constructor(private readonly parts: DrainParts) {
    this.member = parts.member;
  }

  /** Resolves once no match is left, or at the deadline. */
  async handOverAll(): Promise<void> {
    const { member, moves, adoption, drainMs } = this.parts;
    const { directory, store, jobs, clock } = member.parts;
    this.deadlineMs = clock() + drainMs;
    member.isDraining = true;
    for (;;) {
      // The store hands this process no more rooms after this beat, whose answer names all that it has.
      const beat = await member.beat();
      if (beat) await adoption.takeIn(beat);
      await moves.finished();
      if (beat) await Promise.all(directory.rooms.map((room) => this.handOn(room)));
      const isHopeless = !store.isDurable && !beat?.peers.length;
      // A room that is only being kept open has no match to finish.
      const isDone = directory.rooms.every(({ players }) => players === 0);
      if (isDone || isHopeless || clock() >= this.deadlineMs) return;
      await sleep(jobs, POLL_MS);
    }
  }

  /**
   * Closes the dedicated rooms that are left. Their last rules wait for the store, but not for ever:
   * they run without it if no other process can have the room, and are otherwise left to that one.
   */
  async closeAll(): Promise<void> {
    const { member, moves } = this.parts;
    const { directory, store, jobs, clock, leaseMs, log } = member.parts;
    let heardAtMs = clock();
    await moves.finished();
    for (let rooms = directory.rooms.filter(isDedicated); rooms.length > 0; ) {
      if (member.isInTouch) heardAtMs = clock();
      for (const room of rooms) {
        const lease = member.leases.get(room.code) as RoomLease;
        const isGivenUp = clock() - heardAtMs >= LAST_LEASES * leaseMs && lease.state !== 'waived';
        if (lease.state === 'claimed') {
          await this.release(room, undefined);
        } else if (isGivenUp && (lease.hasQuorum(clock()) || !store.isDurable)) {
          log.error({ room: room.code }, 'A room is closed without the room directory.');
          lease.state = 'waived';
        } else if (isGivenUp) {
          log.error({ room: room.code }, 'A room is left to its last checkpoint.');
          await this.release(room, undefined);
        } else {
          room.close('server-closed');
        }
      }
      await sleep(jobs, POLL_MS / 10);
      rooms = directory.rooms.filter(isDedicated);
    }
  }

  private handOn(room: ListedRoom): Promise<void> | undefined {
    const { member, moves, peers, park } = this.parts;
    const { store, clock } = member.parts;
    const lease = member.leases.get(room.code);
    const isOurs = lease?.state === 'running' && lease.isHeld(clock());
    if (isDedicated(room) && lease?.state === 'claimed') return this.release(room, undefined);
    if (isDedicated(room) && (!isOurs || room.closeReason)) return undefined;
    const next = peers.choose((peer) => canContinue(peer, room), room.players);
    // With no server at all, the room waits in the store for the next one to start.
    const mayPark =
      park && store.isDurable && member.peers.every(({ games }) => games.length === 0);
    if (!next && !mayPark) return undefined;
    return moves.run(room.code, () =>
      isDedicated(room) ? this.handOver(room, lease as RoomLease, next) : this.release(room, next),
    );
  }

  private async handOver(
    room: LeasedRoom,
    lease: RoomLease,
    next: Peer | undefined,
  ): Promise<void> {
    const changes = await room.stop();
    if (lease.state !== 'running') return;
    if (changes && (await this.insist(lease, changes, next)) !== 'refused') {
      await this.member.end(room.code);
      this.sendOn(room, next);
    } else {
      lease.state = 'running';
      room.carryOn();
    }
  }

  /** A write that seems to fail may have arrived, so the room stays stopped until that is known. */
  private async insist(
    lease: RoomLease,
    changes: Changes,
    next: Peer | undefined,
  ): Promise<WriteResult> {
    const { jobs, clock, leaseMs } = this.member.parts;
    const untilMs = Math.max(this.deadlineMs, clock() + LAST_LEASES * leaseMs);
    for (;;) {
      const result = await lease.handOver(changes, next?.id ?? '').catch(() => undefined);
      if (result || clock() >= untilMs) return result ?? 'lost';
      await sleep(jobs, POLL_MS);
    }
  }

  private async release(room: ListedRoom, next: Peer | undefined): Promise<void> {
    await this.member.end(room.code, { owner: '' });
    this.sendOn(room, next);
  }

  private sendOn(room: ListedRoom, next: Peer | undefined): void {
    room.sendOn(next?.url);
    this.member.parts.log.info({ room: room.code, to: next?.url }, 'A room was handed on.');
  }
}
