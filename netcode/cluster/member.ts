/** This process as one of a cluster: its lease, and the rooms that it holds under it. */
import { randomUUID } from 'node:crypto';
import type { Changes } from '../migration/format/records.js';
import { termsOf } from '../protocol/listing.js';
import type { Directory, ListedRoom } from '../relay/directory.js';
import type { Log } from '../relay/log.js';
import { digest, type Peer, type Process, type RoomRecord, type Store } from './store.js';

const BEATS_PER_LEASE = 4;

export interface MemberOptions extends Pick<Process, 'games' | 'leaseMs'> {
  readonly store: Store;
  readonly directory: Directory;
  readonly log: Log;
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
  /** Some dedicated rooms that nobody owns. */
  onUnclaimed?: (codes: readonly string[]) => void;
  /** Of the rooms that are here, or on their way in. A new room's is 0. */
  private readonly fences = new Map<string, number>();
  /** Rooms that were closed or let go of, until the store has been told. */
  private readonly untold = new Map<string, RoomRecord>();
  private readonly released = new Set<string>();
  /** Rooms of which the store is about to be told, ahead of the next beat. */
  private readonly changed = new Set<ListedRoom>();
  /** When the last beat was sent, answered or not. */
  private beatAtMs = Number.POSITIVE_INFINITY;
  private doubtedUntilMs = Number.NEGATIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;

  constructor(readonly options: MemberOptions) {
    const { directory } = options;
    directory.onChanged = (room) => {
      if (this.changed.size === 0) queueMicrotask(() => this.tellChanges());
      this.changed.add(room);
    };
    directory.onRemoved = (room) => this.onRemoved(room);
  }

  get load(): number {
    return this.options.directory.rooms.reduce((sum, { players }) => sum + players, 0);
  }

  get self(): Process {
    const { id, url, load, isDraining } = this;
    const { games, leaseMs } = this.options;
    return { id, url, load, isDraining, games, leaseMs };
  }

  /**
   * False after the process has stood still for as long as its lease, until it is told what is still
   * its own, or has asked in vain for another lease. Otherwise matches go on without the store.
   */
  mayRun(nowMs: number): boolean {
    return nowMs - this.beatAtMs < this.options.leaseMs && nowMs >= this.doubtedUntilMs;
  }

  async start(url: string): Promise<void> {
    this.url = url;
    await this.beat();
    this.timer = setInterval(() => this.beat(), this.options.leaseMs / BEATS_PER_LEASE);
  }

  async stop(): Promise<void> {
    const { store } = this.options;
    clearInterval(this.timer);
    if (this.untold.size > 0) await this.beat();
    await store.leave(this.id).catch(() => {});
    store.close();
  }

  /** Never rejects. */
  beat(): Promise<void> {
    const { store, directory, log, leaseMs } = this.options;
    const { id } = this;
    const startedMs = performance.now();
    if (startedMs - this.beatAtMs >= leaseMs) this.doubtedUntilMs = startedMs + leaseMs;
    this.beatAtMs = startedMs;
    const untold = [...this.untold.values()];
    const held = directory.rooms.filter(({ code }) => !this.released.has(code));
    const records = [...held.map((room) => this.recordOf(room)), ...untold];
    return store
      .beat(this.self, records)
      .then(({ peers, lost, unclaimed }) => {
        for (const { code } of untold) this.untold.delete(code);
        for (const room of held) if (lost.includes(room.code)) this.giveUp(room);
        this.peers = peers.filter((peer) => peer.id !== id && !peer.isOverdue);
        if (!this.isInTouch && this.timer) {
          this.inTouchSinceMs = performance.now();
          log.info({}, 'The room directory answers again.');
        }
        this.isInTouch = true;
        // The answer to a beat from before the standstill is old news.
        if (performance.now() - startedMs < leaseMs) this.doubtedUntilMs = Number.NEGATIVE_INFINITY;
        this.onUnclaimed?.(unclaimed);
      })
      .catch((err: unknown) => {
        if (this.isInTouch)
          log.error({ err }, 'The room directory does not answer. Matches go on.');
        this.isInTouch = false;
      });
  }

  /** Resolves once it is known which rooms are still this process's. */
  async confirm(): Promise<void> {
    if (!this.mayRun(performance.now())) await this.beat();
  }

  /** Resolves to the room's new fence, if it is now this process's to open. */
  async claim({ code, fence }: RoomRecord): Promise<number | undefined> {
    if (!(await this.options.store.claim(this.id, code, fence))) return undefined;
    this.fences.set(code, fence + 1);
    return fence + 1;
  }

  /** For a room that was claimed, and cannot be opened. */
  discard(room: RoomRecord): void {
    this.markClosed({ ...room, owner: this.id, fence: this.fenceOf(room.code) });
  }

  save(code: string, changes: Changes): Promise<boolean> {
    return this.options.store.save(code, this.fenceOf(code), changes).catch(() => false);
  }

  /** Lets another process claim the room. A write that seems to fail may have arrived, so this is for good. */
  release(room: ListedRoom): Promise<void> {
    this.released.add(room.code);
    return this.tell({ ...this.recordOf(room), owner: '' });
  }

  private fenceOf(code: string): number {
    return this.fences.get(code) ?? 0;
  }

  private recordOf(room: ListedRoom): RoomRecord {
    const { code, players, maxPlayers, hosted, definition, key, options, published } = room;
    return {
      code,
      players,
      maxPlayers,
      hosted,
      definition,
      isPublic: room.isPublic,
      isLocked: room.isLocked,
      shown: JSON.stringify({ options, published }),
      terms: termsOf(options).map(digest).join(' '),
      reclaimableBy: room.reclaimableBy.map(digest).join(' '),
      owner: this.id,
      fence: this.fenceOf(code),
      key,
      seats: hosted ? '' : room.seats.join(' '),
      isClosed: false,
    };
  }

  private tellChanges(): void {
    const { directory, store } = this.options;
    for (const room of this.changed) {
      const isHeld = directory.peek(room.code) === room && !this.released.has(room.code);
      if (isHeld) store.put(this.id, this.recordOf(room)).catch(() => {});
    }
    this.changed.clear();
  }

  private giveUp(room: ListedRoom): void {
    if (this.options.directory.peek(room.code) !== room) return;
    this.options.log.warn({ room: room.code }, 'Another process has taken a room over.');
    this.released.add(room.code);
    room.sendOn(undefined);
  }

  private onRemoved(room: ListedRoom): void {
    if (this.released.delete(room.code)) this.fences.delete(room.code);
    else this.markClosed(this.recordOf(room));
  }

  private markClosed(room: RoomRecord): void {
    this.fences.delete(room.code);
    this.tell({ ...room, isClosed: true });
  }

  /** If it fails, the next beat tries again. */
  private async tell(record: RoomRecord): Promise<void> {
    this.untold.set(record.code, record);
    await this.options.store.put(this.id, record).then(
      () => this.untold.delete(record.code),
      () => {},
    );
  }
}
