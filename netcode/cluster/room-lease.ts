/** This process's hold on one room: what it writes of it, and whether it may run it. */
import type { Changes } from '../migration/format/records.js';
import { termsOf } from '../protocol/signals/listing.js';
import type { ListedRoom } from '../relay/directory.js';
import { isDedicated } from './leased-room.js';
import { Quorum } from './quorum.js';
import {
  digest,
  NO_RUNNER,
  type RoomRecord,
  type Runner,
  type Store,
  type WriteResult,
} from './store/store.js';
import { CRASHES_COUNT_MS } from './strikes.js';

export interface LeaseHolder {
  readonly id: string;
  readonly url: string;
  readonly store: Store;
  readonly leaseMs: number;
  readonly maxOutageMs: number;
  readonly clock: () => number;
  roomWith(code: string): ListedRoom | undefined;
  isSurplus(room: ListedRoom): boolean;
  onLost(lease: RoomLease): void;
}

export class RoomLease {
  readonly fence: number;
  /**
   * `claimed` while the last runner may still be at it, and `starting` until the store has this
   * process as the next. From `handing-over` on, beats leave it out. `waived` runs with no store.
   */
  state: 'claimed' | 'starting' | 'running' | 'handing-over' | 'waived' | 'ended';
  /** What the store is yet to be told of a room that has been closed or let go of. */
  last: Partial<RoomRecord> | undefined;
  /** Whether the store took its last checkpoint. */
  isStored = true;
  private quorum = new Quorum();
  private readonly sinceMs: number;
  private version = 0;
  private runsFromVersion = 0;
  /** After a lapse the store may be empty, and a later owner needs time to say so again. */
  private trustedFromMs = Number.NEGATIVE_INFINITY;

  /** `record` is as it was claimed, unless the room is new. The lease counts from `renewedAtMs`. */
  constructor(
    private readonly holder: LeaseHolder,
    readonly code: string,
    private renewedAtMs: number,
    private record?: RoomRecord,
  ) {
    this.fence = record?.fence ?? 0;
    this.state = record && !record.hosted ? 'claimed' : 'running';
    this.sinceMs = holder.clock();
  }

  /** Whether the store is to be told how the room stands. */
  get isCurrent(): boolean {
    return this.state !== 'ended' && this.state !== 'handing-over';
  }

  isHeld(nowMs: number): boolean {
    return nowMs - this.renewedAtMs < this.holder.leaseMs && nowMs >= this.trustedFromMs;
  }

  /** It has been without the store for so long that another may take the room unasked. */
  isPastOutage(nowMs: number): boolean {
    return nowMs - this.renewedAtMs > this.holder.maxOutageMs;
  }

  hasQuorum(nowMs: number): boolean {
    return this.state === 'running' && this.quorum.holds(nowMs);
  }

  mayRun(nowMs: number): boolean {
    if (this.state !== 'running') return this.state === 'waived';
    return this.isHeld(nowMs) || (!this.isPastOutage(nowMs) && this.quorum.holds(nowMs));
  }

  /** The last runner has stopped. This process is the next once the store has that. */
  async takeOver(): Promise<void> {
    if (this.state !== 'claimed') return;
    this.state = 'starting';
    this.runsFromVersion = this.version + 1;
    await this.write().catch(() => {});
  }

  /** For a beat. Undefined while there is nothing to write. */
  nextRecord(): RoomRecord | undefined {
    return this.isCurrent || this.last ? this.build(this.last) : undefined;
  }

  /** A beat that was sent then has been answered, and has not lost the room. */
  onRenewed(record: RoomRecord, sentAtMs: number): void {
    const { leaseMs, clock } = this.holder;
    if (clock() - this.renewedAtMs >= leaseMs) this.trustedFromMs = clock() + leaseMs;
    this.renewedAtMs = Math.max(this.renewedAtMs, sentAtMs);
    this.onWritten(record);
  }

  /** Rejects if the store does not answer, and the write may then have arrived or not. */
  async write(changes?: Changes, amendment = this.last): Promise<WriteResult> {
    const { holder } = this;
    const record = this.build(amendment);
    if (!record) return 'refused';
    const result = await holder.store.write(holder.id, record, changes);
    if (result === 'kept') this.onWritten(record);
    else if (result === 'lost' && this.state !== 'handing-over') holder.onLost(this);
    return result;
  }

  /** With its last changes, to the process with that id, or with none to whichever comes. */
  handOver(changes: Changes, owner: string): Promise<WriteResult> {
    this.state = 'handing-over';
    return this.write(changes, { ...NO_RUNNER, owner });
  }

  /** `room` is as it was last, if it has left the directory. */
  end(last: Partial<RoomRecord> | undefined, room?: ListedRoom): void {
    this.build(undefined, room);
    this.state = 'ended';
    this.last = last;
    // It is remembered for a while, and its voters would keep the whole room alive.
    this.quorum = new Quorum();
  }

  private onWritten({ version, owner, isClosed }: RoomRecord): void {
    this.quorum.onWritten(version);
    if (this.state === 'starting' && version >= this.runsFromVersion) this.state = 'running';
    if (isClosed || owner === '') this.last = undefined;
  }

  private build(
    amendment: Partial<RoomRecord> | undefined,
    room = this.state === 'ended' ? undefined : this.holder.roomWith(this.code),
  ): RoomRecord | undefined {
    const { holder, fence, record: before } = this;
    const version = ++this.version;
    const isSuspect = holder.clock() - this.sinceMs < CRASHES_COUNT_MS;
    const strikes = { hangs: before?.hangs ?? 0, crashes: isSuspect ? (before?.crashes ?? 0) : 0 };
    if (room) {
      const hold = { owner: holder.id, fence, version, isClosed: false };
      this.record = {
        ...listingOf(room),
        isSurplus: holder.isSurplus(room),
        ...this.runnerOf(room, version),
        ...strikes,
        ...hold,
      };
    }
    return this.record && { ...this.record, version, ...amendment };
  }

  private runnerOf(room: ListedRoom, version: number): Runner {
    if (!isDedicated(room)) return NO_RUNNER;
    if (this.state === 'claimed') {
      const { runner, runnerUrl, maxOutageMs, voters } = this.record as RoomRecord;
      return { runner, runnerUrl, maxOutageMs, voters };
    }
    const { id: runner, url: runnerUrl, maxOutageMs } = this.holder;
    return { runner, runnerUrl, maxOutageMs, voters: this.quorum.nameFor(version, room.voters) };
  }
}

type Hold =
  keyof Runner | 'isSurplus' | 'hangs' | 'crashes' | 'owner' | 'fence' | 'version' | 'isClosed';

function listingOf(room: ListedRoom): Omit<RoomRecord, Hold> {
  const { code, players, maxPlayers, hosted, definition, key, options, published } = room;
  return {
    code,
    players,
    maxPlayers,
    hosted,
    definition,
    key,
    isPublic: room.isPublic,
    isLocked: room.isLocked,
    shown: JSON.stringify({ options, published, network: room.network && digest(room.network) }),
    terms: termsOf(options).map(digest).join(' '),
    reclaimableBy: room.reclaimableBy.map(digest).join(' '),
    seats: room.seats.join(' '),
    closeReason: (isDedicated(room) && room.closeReason) || '',
  };
}
