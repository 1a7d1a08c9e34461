/** The store of one machine's workers when there is no Redis. The process that started them holds it. */
import { type Changes, KeptCheckpoint } from '../../migration/format/records.js';
import { byFreeSeats } from '../../relay/directory.js';
import { ORPHAN_AFTER_MS, RETIRED_AFTER_MS } from '../timing.js';
import {
  type Beat,
  CLOSED_KEPT_MS,
  canContinue,
  type Found,
  HANG_KEPT_MS,
  holds,
  type Peer,
  type Process,
  type RecordPage,
  ROOM_KEPT_MS,
  type RoomRecord,
  type Sharing,
  type Store,
  type WriteResult,
} from './store.js';

const RECORDS_PER_PAGE = 1000;

interface Entry {
  readonly room: RoomRecord;
  readonly checkpoint: KeptCheckpoint;
  readonly writtenAtMs: number;
  /** When its runner last wrote it. */
  readonly ranAtMs: number;
  /** The checkpoint's keys, while it is being loaded. */
  keys?: number[];
}

export class MemoryStore implements Store {
  readonly isDurable: boolean = false;
  private readonly processes = new Map<string, { process: Process; sinceMs: number }>();
  private readonly entries = new Map<string, Entry>();
  private readonly shared = new Map<string, { value: string; uses: number; untilMs: number }>();
  private readonly definitions = new Map<string, { description?: string; retiresAtMs: number }>();
  private readonly hungUntilMs = new Map<string, number>();
  private exited = new Set<string>();
  private isClosing = false;

  constructor(private readonly clock: () => number) {}

  /** Whether any player is still owed an `onLeave`, or a room its `onClose`. */
  get hasDedicatedRooms(): boolean {
    return this.rooms.some(({ hosted }) => !hosted);
  }

  async beat(
    process: Process,
    rooms: readonly RoomRecord[],
    descriptions: Readonly<Record<string, string>>,
  ): Promise<Beat> {
    const { id, games, leaseMs } = process;
    const nowMs = this.clock();
    this.processes.set(id, { process, sinceMs: nowMs });
    const served = games.map(({ stateHash: key }) => {
      const description = descriptions[key] ?? this.definitions.get(key)?.description;
      this.definitions.set(key, { description, retiresAtMs: nowMs + leaseMs + RETIRED_AFTER_MS });
      return description;
    });
    const lost = rooms.filter((room) => this.tryWrite(id, room) === 'lost');
    this.expire(nowMs);
    const peers = [...this.processes.keys()].flatMap((other) => this.peer(other) ?? []);
    const dedicated = this.rooms.filter(({ hosted }) => !hosted);
    const assigned = dedicated.filter(({ owner, runner }) => owner === id && runner === '');
    return {
      peers: this.isClosing ? [] : peers.filter(({ isDraining }) => !isDraining),
      lost: lost.map(({ code }) => code),
      assigned: assigned.map(({ code }) => code),
      orphans: dedicated
        .filter((room) => this.isOrphanFor(process, room))
        .map(({ code, key }) => ({ code, key })),
      lacksDescriptions: served.includes(undefined),
    };
  }

  async write(by: string, room: RoomRecord, changes?: Changes): Promise<WriteResult> {
    return this.tryWrite(by, room, changes);
  }

  async get(code: string): Promise<Found | undefined> {
    return this.found(code);
  }

  async list(
    definition: string,
    hosted: boolean,
    terms: readonly string[],
    count: number,
  ): Promise<Required<Found>[]> {
    const isListed = (room: RoomRecord): boolean =>
      room.isPublic &&
      !room.isLocked &&
      room.definition === definition &&
      room.hosted === hosted &&
      holds(room.terms, terms);
    const found = this.rooms
      .filter(isListed)
      .sort((a, b) => Number(a.isSurplus) - Number(b.isSurplus) || byFreeSeats(a, b))
      .flatMap((room) => {
        const it = this.found(room.code);
        return it?.owner?.isOverdue === false ? { ...it, owner: it.owner } : [];
      });
    return found.slice(0, count);
  }

  async findSeat(definition: string, account: string): Promise<Found | undefined> {
    const room = this.rooms.find(
      (it) => it.definition === definition && holds(it.reclaimableBy, [account]),
    );
    return room && this.found(room.code);
  }

  async share(
    key: string,
    offer: string,
    { keptMs, renewals }: Sharing,
  ): ReturnType<Store['share']> {
    const known = this.shared.get(key);
    const isKept = known !== undefined && known.untilMs >= this.clock();
    const entry = isKept ? known : { value: offer, uses: 0, untilMs: 0 };
    if (entry.uses++ <= renewals) entry.untilMs = this.clock() + keptMs;
    this.shared.set(key, entry);
    return { value: entry.value, uses: entry.uses };
  }

  async claim(by: string, { code, fence, version }: RoomRecord): Promise<boolean> {
    const { room } = this.entries.get(code) ?? {};
    if (room?.fence !== fence || room.version !== version) return false;
    if (room.isClosed ? !room.hosted : room.owner !== by && this.peer(room.owner)) return false;
    return this.tryWrite(by, { ...room, owner: by, fence: fence + 1, version: 0 }) === 'kept';
  }

  async load(code: string, cursor?: string): Promise<RecordPage> {
    const entry = this.entries.get(code);
    if (!entry) return { records: new Map(), cursor: undefined };
    const { records } = entry.checkpoint;
    const [from, to] = [Number(cursor ?? 0), Number(cursor ?? 0) + RECORDS_PER_PAGE];
    entry.keys ??= [...records.keys()];
    const page = entry.keys
      .slice(from, to)
      .map((key) => [key, records.get(key) as Uint8Array] as const);
    return { records: new Map(page), cursor: to < records.size ? String(to) : undefined };
  }

  async description(key: string): Promise<string | undefined> {
    return this.definitions.get(key)?.description;
  }

  async blame(code: string): Promise<void> {
    const entry = this.entries.get(code);
    if (!entry) return;
    const { room } = entry;
    this.entries.set(code, { ...entry, room: { ...room, hangs: room.hangs + 1 } });
    if (room.runner !== '') this.hungUntilMs.set(room.runner, this.clock() + HANG_KEPT_MS);
  }

  async leave(id: string): Promise<void> {
    this.processes.delete(id);
  }

  /** The process is known to have ended, so its rooms need wait for no lease and no vote. */
  onExit(id: string): void {
    this.processes.delete(id);
    const runners = new Set(this.rooms.map(({ runner }) => runner));
    this.exited = new Set([...this.exited, id].filter((other) => runners.has(other)));
  }

  /** All the workers are stopping, so none is offered another's rooms. */
  close(): void {
    this.isClosing = true;
  }

  private get rooms(): RoomRecord[] {
    return Array.from(this.entries.values(), ({ room }) => room).filter(
      ({ isClosed }) => !isClosed,
    );
  }

  private found(code: string): Found | undefined {
    const { room, ranAtMs = 0 } = this.entries.get(code) ?? {};
    const unwrittenMs = this.exited.has(room?.runner ?? '')
      ? Number.POSITIVE_INFINITY
      : this.clock() - ranAtMs;
    const hasRunnerHung = this.hungUntilMs.has(room?.runner ?? '');
    return room && { room, owner: this.peer(room.owner), unwrittenMs, hasRunnerHung };
  }

  private isOrphanFor(process: Process, room: RoomRecord): boolean {
    const nowMs = this.clock();
    const { writtenAtMs } = this.entries.get(room.code) as Entry;
    const isRetired = nowMs >= (this.definitions.get(room.key)?.retiresAtMs ?? 0);
    const isOverdue = nowMs - writtenAtMs > process.leaseMs + ORPHAN_AFTER_MS;
    const isAbandoned = room.owner === '' || (this.isClosing && !this.peer(room.owner));
    return (
      (isOverdue || isAbandoned) &&
      (canContinue(process, room) || (isRetired && process.games.length > 0))
    );
  }

  private expire(nowMs: number): void {
    for (const [code, { room, writtenAtMs }] of this.entries) {
      const keptMs = room.isClosed && room.fence === 0 ? CLOSED_KEPT_MS : ROOM_KEPT_MS;
      if (writtenAtMs + keptMs < nowMs) this.entries.delete(code);
    }
    for (const [key, { untilMs }] of this.shared) if (untilMs < nowMs) this.shared.delete(key);
    for (const [id, untilMs] of this.hungUntilMs) if (untilMs < nowMs) this.hungUntilMs.delete(id);
  }

  private peer(id: string): Peer | undefined {
    const { process, sinceMs = 0 } = this.processes.get(id) ?? {};
    const ageMs = this.clock() - sinceMs;
    if (process && ageMs < process.leaseMs)
      return { ...process, isOverdue: ageMs > process.leaseMs / 2 };
    this.processes.delete(id);
    return undefined;
  }

  private tryWrite(by: string, room: RoomRecord, changes?: Changes): WriteResult {
    const nowMs = this.clock();
    const {
      room: old,
      checkpoint = new KeptCheckpoint(),
      ranAtMs = nowMs,
    } = this.entries.get(room.code) ?? {};
    if (old && old.fence > room.fence) return 'lost';
    if (old?.fence === room.fence && old.owner !== by) return 'lost';
    if (old?.fence === room.fence && old.version >= room.version) return 'refused';
    const isHandedOver = room.owner !== by && room.owner !== '';
    if (isHandedOver && (this.isClosing || this.peer(room.owner)?.isDraining !== false))
      return 'refused';
    if (changes && !checkpoint.apply(changes)) return 'refused';
    if (room.isClosed) checkpoint.clear();
    const times = { writtenAtMs: nowMs, ranAtMs: room.runner === by ? nowMs : ranAtMs };
    this.entries.set(room.code, { room, checkpoint, ...times });
    return 'kept';
  }
}
