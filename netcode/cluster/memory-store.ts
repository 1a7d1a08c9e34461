/** The store of one machine's workers when there is no Redis. The process that started them holds it. */
import { type Changes, KeptCheckpoint, type Records } from '../migration/format/records.js';
import { byFreeSeats } from '../relay/directory.js';
import {
  type Beat,
  CLOSED_KEPT_MS,
  canContinue,
  type Found,
  holds,
  type Peer,
  type Process,
  ROOM_KEPT_MS,
  type RoomRecord,
  type Sharing,
  type Store,
} from './store.js';

interface Entry {
  readonly room: RoomRecord;
  readonly checkpoint: KeptCheckpoint;
  readonly keptUntilMs: number;
}

export class MemoryStore implements Store {
  readonly isDurable = false;
  private readonly processes = new Map<string, { process: Process; sinceMs: number }>();
  private readonly entries = new Map<string, Entry>();
  private readonly shared = new Map<string, { value: string; uses: number; untilMs: number }>();
  private isClosing = false;

  constructor(private readonly clock: () => number) {}

  async beat(process: Process, rooms: readonly RoomRecord[]): Promise<Beat> {
    this.processes.set(process.id, { process, sinceMs: this.clock() });
    const lost = rooms.filter((room) => !this.write(process.id, room)).map(({ code }) => code);
    for (const [code, { keptUntilMs }] of this.entries) {
      if (keptUntilMs < this.clock()) this.entries.delete(code);
    }
    for (const [key, { untilMs }] of this.shared)
      if (untilMs < this.clock()) this.shared.delete(key);
    const peers = [...this.processes.keys()].flatMap((id) => this.peer(id) ?? []);
    const unclaimed = this.rooms.filter(
      (room) => room.owner === '' && !room.hosted && canContinue(process, room),
    );
    return {
      peers: this.isClosing ? [] : peers.filter(({ isDraining }) => !isDraining),
      lost,
      unclaimed: unclaimed.map(({ code }) => code),
    };
  }

  async put(by: string, room: RoomRecord): Promise<boolean> {
    return this.write(by, room);
  }

  async get(code: string): Promise<Found | undefined> {
    const room = this.entries.get(code)?.room;
    return room && { room, owner: this.peer(room.owner) };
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
      .sort(byFreeSeats)
      .flatMap((room) => {
        const owner = this.peer(room.owner);
        return owner?.isOverdue === false ? { room, owner } : [];
      });
    return found.slice(0, count);
  }

  async findSeat(definition: string, account: string): Promise<Found | undefined> {
    const room = this.rooms.find(
      (it) => it.definition === definition && holds(it.reclaimableBy, [account]),
    );
    return room && this.get(room.code);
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

  async claim(by: string, code: string, fence: number): Promise<boolean> {
    const room = this.entryAt(code, fence)?.room;
    if (!room || (room.owner !== by && this.peer(room.owner))) return false;
    return this.write(by, { ...room, owner: by, fence: fence + 1 });
  }

  async save(code: string, fence: number, changes: Changes): Promise<boolean> {
    return this.entryAt(code, fence)?.checkpoint.apply(changes) ?? false;
  }

  async load(code: string): Promise<Records> {
    return this.entries.get(code)?.checkpoint.records ?? new Map();
  }

  async leave(id: string): Promise<void> {
    this.processes.delete(id);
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

  private entryAt(code: string, fence: number): Entry | undefined {
    const entry = this.entries.get(code);
    return entry?.room.fence === fence && !entry.room.isClosed ? entry : undefined;
  }

  private peer(id: string): Peer | undefined {
    const { process, sinceMs = 0 } = this.processes.get(id) ?? {};
    const ageMs = this.clock() - sinceMs;
    if (process && ageMs < process.leaseMs)
      return { ...process, isOverdue: ageMs > process.leaseMs / 2 };
    this.processes.delete(id);
    return undefined;
  }

  private write(by: string, room: RoomRecord): boolean {
    const { room: old, checkpoint = new KeptCheckpoint() } = this.entries.get(room.code) ?? {};
    if (old && old.fence > room.fence) return false;
    if (old?.fence === room.fence && old.owner !== by && old.owner !== '') return false;
    if (room.isClosed) checkpoint.clear();
    const keptUntilMs = this.clock() + (room.isClosed ? CLOSED_KEPT_MS : ROOM_KEPT_MS);
    this.entries.set(room.code, { room, checkpoint, keptUntilMs });
    return true;
  }
}
