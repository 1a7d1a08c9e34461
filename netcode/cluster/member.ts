/** This process as one of a cluster: its beats, and the leases that they renew. */
import { randomUUID } from 'node:crypto';
import type { Reservation } from '../jobs/job.js';
import type { JobQueue } from '../jobs/job-queue.js';
import type { CheckpointStore } from '../migration/checkpoint-schedule.js';
import type { Changes } from '../migration/format/records.js';
import { type Directory, type ListedRoom, tiersOf } from '../relay/directory.js';
import type { Log } from '../relay/log.js';
import type { ContinuedRooms } from './leased-room.js';
import { type LeaseHolder, RoomLease } from './room-lease.js';
import type { Beat, Peer, Process, RoomRecord } from './store/store.js';
import { BEATS_PER_LEASE } from './timing.js';

const CHECKPOINT_MS = 1000;
/** At ten a second, that is longer than the five minutes between Redis's snapshots. */
const CLOSES_REMEMBERED = 10_000;

export interface MemberParts
  extends Pick<LeaseHolder, 'store' | 'leaseMs' | 'maxOutageMs' | 'clock'> {
  readonly directory: Directory;
  readonly log: Log;
  readonly jobs: JobQueue;
  readonly dedicated: ContinuedRooms | undefined;
  readonly takesHosts: boolean;
  readonly headroom: { readonly isFull: boolean };
}

/** What a dedicated room is given to run by. */
export interface RoomHold {
  readonly store: CheckpointStore;
  mayRun(nowMs: number): boolean;
}

export class Member {
  readonly id = randomUUID();
  url = '';
  isDraining = false;
  /** Whether the last beat was answered. */
  isInTouch = false;
  /** When the store last came back. It may have come back empty. */
  inTouchSinceMs = Number.NEGATIVE_INFINITY;
  /** The other processes, as of the last beat. */
  peers: readonly Peer[] = [];
  /** Runs after each beat on the schedule, with its answer if it had one. */
  afterBeat?: (beat: Beat | undefined) => void;
  /** By code: of the rooms that are here or on their way in, and those that the store thinks are. */
  readonly leases = new Map<string, RoomLease>();
  private readonly holder: LeaseHolder;
  /** Of which the store is about to be told, ahead of the next beat. */
  private readonly changed = new Set<RoomLease>();
  /** They stay in the directory until their players have been sent on. */
  private readonly released = new WeakSet<ListedRoom>();
  /** The newest that this process has closed, oldest first. */
  private readonly closed = new Map<string, RoomLease>();
  private surplus = new Set<ListedRoom>();
  private isDescribed = false;
  /** When the last beat was sent, and the last that was answered. */
  private beatAtMs = Number.POSITIVE_INFINITY;
  private renewedAtMs = Number.NEGATIVE_INFINITY;
  private doubtedUntilMs = Number.NEGATIVE_INFINITY;
  private beats: Reservation | undefined;

  constructor(readonly parts: MemberParts) {
    const { directory } = parts;
    const member = this;
    this.holder = {
      ...parts,
      id: this.id,
      get url() {
        return member.url;
      },
      roomWith: (code) => directory.peek(code),
      isSurplus: (room) => this.surplus.has(room),
      onLost: (lease) => this.giveUp(lease),
    };
    directory.onChanged = (room) => {
      const isHeld = directory.peek(room.code) === room && !this.released.has(room);
      if (isHeld) this.tellSoon(this.leaseOf(room.code));
    };
    directory.onRemoved = (room) => this.end(room.code, { isClosed: true }, room);
  }

  get load(): number {
    return this.parts.directory.rooms.reduce((sum, { players }) => sum + players, 0);
  }

  get self(): Process {
    const { id, url, load, isDraining } = this;
    const { dedicated, leaseMs, takesHosts, headroom } = this.parts;
    const { isFull } = headroom;
    return {
      id,
      url,
      load,
      isDraining,
      isFull,
      takesHosts,
      leaseMs,
      games: dedicated?.games ?? [],
    };
  }

  async start(url: string): Promise<void> {
    const { jobs, leaseMs } = this.parts;
    this.url = url;
    await this.beat();
    this.beats = jobs.doEvery(leaseMs / BEATS_PER_LEASE, () => {
      this.beat().then((beat) => this.afterBeat?.(beat));
    });
  }

  async stop(): Promise<void> {
    const { store, jobs } = this.parts;
    if (this.beats !== undefined) jobs.cancel(this.beats);
    this.afterBeat = undefined;
    if ([...this.leases.values()].some(({ last }) => last)) await this.beat();
    await store.leave(this.id).catch(() => {});
    store.close();
  }

  /** Never rejects. */
  async beat(): Promise<Beat | undefined> {
    const { store, directory, dedicated, log, leaseMs, clock } = this.parts;
    const sentAtMs = clock();
    if (sentAtMs - this.beatAtMs >= leaseMs) this.doubtedUntilMs = sentAtMs + leaseMs;
    this.beatAtMs = sentAtMs;
    const [, , surplus] = tiersOf(
      directory.rooms.filter(({ isPublic, isLocked }) => isPublic && !isLocked),
    );
    this.surplus = new Set(surplus);
    const written = new Map<RoomLease, RoomRecord>();
    for (const lease of this.leases.values()) {
      const record = lease.nextRecord();
      if (record) written.set(lease, record);
      else if (lease.state === 'ended') this.leases.delete(lease.code);
    }
    const descriptions = (!this.isDescribed && dedicated?.descriptions) || {};
    const beat = await store.beat(this.self, [...written.values()], descriptions).catch((err) => {
      if (this.isInTouch) log.error({ err }, 'The room directory does not answer. Matches go on.');
      this.isInTouch = false;
    });
    if (!beat) return undefined;
    for (const [lease, record] of written) {
      if (!beat.lost.includes(lease.code)) lease.onRenewed(record, sentAtMs);
      else if (lease.state !== 'handing-over') this.giveUp(lease);
    }
    this.onAnswered(beat, sentAtMs);
    return beat;
  }

  /** Resolves once it is known which rooms are still this process's. */
  async confirm(): Promise<void> {
    if (this.isInDoubt(this.parts.clock())) await this.beat();
  }

  /** Resolves to the room's lease, if it is now this process's. `amendment` is written from then on. */
  async claim(seen: RoomRecord, amendment?: Partial<RoomRecord>): Promise<RoomLease | undefined> {
    const { id, renewedAtMs, holder } = this;
    if (!(await this.parts.store.claim(id, seen))) return undefined;
    const record = { ...seen, ...amendment, owner: id, fence: seen.fence + 1 };
    const lease = new RoomLease(holder, seen.code, renewedAtMs, record);
    this.leases.set(seen.code, lease);
    return lease;
  }

  holdOf(code: string): RoomHold {
    const lease = this.leaseOf(code);
    const member = this;
    const isWaived = (): boolean => lease.state === 'waived';
    return {
      mayRun: (nowMs) => !this.isInDoubt(nowMs) && lease.mayRun(nowMs),
      store: {
        intervalMs: CHECKPOINT_MS,
        isFenced: true,
        get isWanted() {
          return isWaived() || (member.isInTouch && lease.state === 'running');
        },
        save(changes, onDone) {
          if (isWaived()) onDone(true);
          else member.save(lease, changes).then(onDone);
        },
      },
    };
  }

  /**
   * Ends the hold on a room, for good, and has the store told `last`. If that fails, each beat
   * tries again.
   */
  async end(code: string, last?: Partial<RoomRecord>, room?: ListedRoom): Promise<void> {
    const lease = this.leases.get(code);
    const listed = this.parts.directory.peek(code);
    if (!lease || lease.state === 'ended') return;
    if (listed) this.released.add(listed);
    lease.end(last, room);
    if (last?.isClosed && !room?.hosted) this.remember(lease);
    if (last) await lease.write().catch(() => {});
  }

  /** For a room that a store has brought back from a snapshot. False if this process has not closed it. */
  async closeAgain({ code, fence }: RoomRecord): Promise<boolean> {
    const lease = this.closed.get(code);
    if (!lease || fence > lease.fence) return false;
    await lease.write(undefined, { isClosed: true });
    return true;
  }

  private remember(lease: RoomLease): void {
    const [oldest] = this.closed.set(lease.code, lease).keys();
    if (this.closed.size > CLOSES_REMEMBERED) this.closed.delete(oldest as string);
  }

  /** After a standstill as long as the lease, until the store has answered or another lease has passed. */
  private isInDoubt(nowMs: number): boolean {
    return nowMs - this.beatAtMs >= this.parts.leaseMs || nowMs < this.doubtedUntilMs;
  }

  private async save(lease: RoomLease, changes: Changes): Promise<boolean> {
    const result = await lease.write(changes).catch((err: unknown) => {
      this.parts.log.warn({ room: lease.code, err }, 'A checkpoint was not stored.');
    });
    lease.isStored = result === 'kept';
    return lease.isStored;
  }

  private leaseOf(code: string): RoomLease {
    const known = this.leases.get(code);
    if (known && known.state !== 'ended') return known;
    const lease = new RoomLease(this.holder, code, this.renewedAtMs);
    this.leases.set(code, lease);
    return lease;
  }

  private onAnswered({ peers, lacksDescriptions }: Beat, sentAtMs: number): void {
    const { log, leaseMs, clock } = this.parts;
    this.peers = peers.filter((peer) => peer.id !== this.id && !peer.isOverdue);
    this.isDescribed = !lacksDescriptions;
    this.renewedAtMs = Math.max(this.renewedAtMs, sentAtMs);
    if (!this.isInTouch && this.beats !== undefined) {
      this.inTouchSinceMs = clock();
      log.info({}, 'The room directory answers again.');
    }
    this.isInTouch = true;
    // The answer to a beat from before the standstill is old news.
    if (clock() - sentAtMs < leaseMs) this.doubtedUntilMs = Number.NEGATIVE_INFINITY;
  }

  private tellSoon(lease: RoomLease): void {
    const { changed } = this;
    const tell = (): void => {
      for (const it of changed) if (it.isCurrent) it.write().catch(() => {});
      changed.clear();
    };
    if (changed.size === 0) queueMicrotask(tell);
    changed.add(lease);
  }

  private giveUp(lease: RoomLease): void {
    const { directory, log } = this.parts;
    const room = lease.state === 'ended' ? undefined : directory.peek(lease.code);
    lease.end(undefined);
    if (!room) return;
    this.released.add(room);
    log.warn({ room: room.code }, 'Another process has taken a room over.');
    room.sendOn(undefined);
  }
}
