/** What the processes of a cluster share. Each call is atomic, and is all the agreement that they need. */
import type { RoomListing } from '../../transport/handshake/signals.js';
import type { Changes, Records } from '../migration/format/records.js';

/** How long a room is kept after its owner last wrote it. */
export const ROOM_KEPT_MS = 24 * 3600_000;
/** A closed room is remembered, or an owner that slept through its end could bring it back. */
export const CLOSED_KEPT_MS = 10 * 60_000;
/** For each definition. */
export const PEERS_LISTED = 8;

export interface Process {
  readonly id: string;
  /** `{host}` stands for the name that the client used. */
  readonly url: string;
  /** Of the game that it runs; both are empty for a relay. */
  readonly definition: string;
  readonly stateHash: string;
  /** Its players and guests. */
  readonly load: number;
  readonly isDraining: boolean;
  readonly leaseMs: number;
}

export interface Peer extends Process {
  /** It has missed a beat, and may well be dead. */
  readonly isOverdue: boolean;
}

export interface RoomRecord extends RoomListing {
  readonly definition: string;
  readonly isPublic: boolean;
  /** Empty once it has been let go of. */
  readonly owner: string;
  /** The fencing token: it rises with each claim, and a write with a lower one is refused. */
  readonly fence: number;
  /** What it takes to claim it: a dedicated room's state hash, or a host's token. */
  readonly key: string;
  /** The tokens of a dedicated room's players, between spaces. */
  readonly seats: string;
  readonly isClosed: boolean;
}

export interface Beat {
  /** The least loaded of those that are not draining. */
  readonly peers: readonly Peer[];
  /** The codes of the rooms that another has taken. */
  readonly lost: readonly string[];
  /** Some dedicated rooms that were let go of, and that this process could run. */
  readonly unclaimed: readonly string[];
}

export interface Store {
  /** Whether it outlives the processes, so that rooms can wait in it for the next. */
  readonly isDurable: boolean;
  /** Renews the process's lease, and writes its rooms. */
  beat(process: Process, rooms: readonly RoomRecord[]): Promise<Beat>;
  /** False if another has taken the room. */
  put(by: string, room: RoomRecord): Promise<boolean>;
  /** `owner` is there only while its lease lasts. */
  get(code: string): Promise<{ readonly room: RoomRecord; readonly owner?: Peer } | undefined>;
  /** Public rooms with a living owner: those with a free seat first, and of them the fullest. */
  list(definition: string, hosted: boolean, count: number): Promise<RoomRecord[]>;
  /** Takes a room whose fence is still `fence`, and which no other living process owns. */
  claim(by: string, code: string, fence: number): Promise<boolean>;
  /** False if the fence is not the room's, or the changes do not follow on what is kept. */
  save(code: string, fence: number, changes: Changes): Promise<boolean>;
  load(code: string): Promise<Records>;
  /** Ends the process's lease. */
  leave(id: string): Promise<void>;
  close(): void;
}
