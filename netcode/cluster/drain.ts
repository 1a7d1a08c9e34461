/** Empties a process that is to stop: each room is handed to another, parked in the store, or played out. */
import { sleep } from '../jobs/steps.js';
import type { Changes } from '../migration/format/records.js';
import type { ListedRoom } from '../relay/directory.js';
import type { Adoption } from './failover/adoption.js';
import { isDedicated, type LeasedRoom } from './leased-room.js';
import type { Member } from './member.js';
import type { Moves } from './moves.js';
import type { Peers } from './peers.js';
import type { RoomLease } from './room-lease.js';
import { canContinue, type Peer, type WriteResult } from './store/store.js';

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
    const { directory, store, jobs, clock, leaseMs } = member.parts;
    const emptyUntilMs = clock() + LAST_LEASES * leaseMs;
    this.deadlineMs = clock() + drainMs;
    member.isDraining = true;
    for (;;) {
      // The store hands this process no more rooms after this beat, whose answer names all that it has.
      const beat = await member.beat();
      if (beat) await adoption.takeIn(beat);
      await moves.finished();
      if (beat) await Promise.all(directory.rooms.map((room) => this.handOn(room)));
      const isHopeless = !store.isDurable && !beat?.peers.length;
      // A room that is only being kept open has no match to finish, but is worth a few more tries.
      const mayYetMove = (room: ListedRoom): boolean =>
        clock() < emptyUntilMs &&
        isDedicated(room) &&
        !room.closeReason &&
        (!beat || this.hasDestination(room));
      const isDone = directory.rooms.every((room) => room.players === 0 && !mayYetMove(room));
      if (isDone || isHopeless || clock() >= this.deadlineMs) return;
      await sleep(jobs, POLL_MS);
    }
  }

  /**
   * Closes the dedicated rooms that are left. Their last rules wait for the store, but not for ever:
   * they run without it if no other process can have the room, and are otherwise left to that one.
   */
  async closeAll(): Promise<void> {
    const { directory, jobs, clock, leaseMs } = this.member.parts;
    const storedAtMs = new Map<LeasedRoom, number>();
    await this.parts.moves.finished();
    while (directory.rooms.some(isDedicated)) {
      for (const room of directory.rooms.filter(isDedicated)) {
        const lease = this.member.leases.get(room.code) as RoomLease;
        const isStored = this.member.isInTouch && lease.isStored;
        if (isStored || !storedAtMs.has(room)) storedAtMs.set(room, clock());
        const isOverdue = clock() - (storedAtMs.get(room) as number) >= LAST_LEASES * leaseMs;
        if (lease.state === 'claimed') await this.release(room, undefined);
        else if (isOverdue && lease.state !== 'waived') await this.doWithoutStore(room, lease);
        else room.close('server-closed');
      }
      await sleep(jobs, POLL_MS / 10);
    }
  }

  private async doWithoutStore(room: LeasedRoom, lease: RoomLease): Promise<void> {
    const { store, clock, log } = this.member.parts;
    if (lease.isHeld(clock()) || lease.hasQuorum(clock()) || !store.isDurable) {
      log.error({ room: room.code }, 'A room is closed without the room directory.');
      lease.state = 'waived';
    } else {
      log.error({ room: room.code }, 'A room is left to its last checkpoint.');
      await this.release(room, undefined);
    }
  }

  /** With no server at all, a room waits in the store for the next one to start. */
  private hasDestination(room: ListedRoom): boolean {
    const { peers, parts } = this.member;
    const mayPark =
      this.parts.park && parts.store.isDurable && peers.every(({ games }) => games.length === 0);
    return mayPark || peers.some((peer) => canContinue(peer, room));
  }

  private handOn(room: ListedRoom): Promise<void> | undefined {
    const { member, moves, peers } = this.parts;
    const { clock } = member.parts;
    const lease = member.leases.get(room.code);
    const isOurs = lease?.state === 'running' && lease.isHeld(clock());
    if (isDedicated(room) && lease?.state === 'claimed') return this.release(room, undefined);
    if (isDedicated(room) && (!isOurs || room.closeReason)) return undefined;
    if (!this.hasDestination(room)) return undefined;
    const next = peers.choose((peer) => canContinue(peer, room), room.players);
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
