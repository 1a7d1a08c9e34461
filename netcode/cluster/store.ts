/** What the processes of a cluster share. Each call is atomic, and is all the agreement that they need. */
import { createHash } from 'node:crypto';
import type { Changes, Records } from '../migration/format/records.js';
import type { Listing } from '../protocol/listing.js';

/** How long a room is kept after its owner last wrote it. */
export const ROOM_KEPT_MS = 24 * 3600_000;
/** A closed room is remembered, or an owner that slept through its end could bring it back. */
export const CLOSED_KEPT_MS = 10 * 60_000;
/** For each definition. */
export const PEERS_LISTED = 8;

/** A room's owner writes it again several times within this. */
export const SEAT_INDEX_KEPT_MS = 15_000;

export interface ServedGame {
  readonly definition: string;
  readonly stateHash: string;
  readonly maxPlayers: number;
}

export interface Process {
  readonly id: string;
  /** `{host}` stands for the name that the client used. */
  readonly url: string;
  /** None for a relay. */
  readonly games: readonly ServedGame[];
  /** Its players and guests. */
  readonly load: number;
  readonly isDraining: boolean;
  readonly leaseMs: number;
}

export interface Peer extends Process {
  /** It has missed a beat, and may well be dead. */
  readonly isOverdue: boolean;
}

/** Lists are words between spaces, and `shown` is JSON, because Redis's scripts would garble anything nested. */
export interface RoomRecord extends Omit<Listing, 'options' | 'published'> {
  readonly definition: string;
  readonly isPublic: boolean;
  readonly isLocked: boolean;
  /** Its options, and what it publishes. */
  readonly shown: string;
  /** The digests of its options' terms. */
  readonly terms: string;
  /** The digests of the accounts that may take a seat back. */
  readonly reclaimableBy: string;
  /** Empty once it has been let go of. */
  readonly owner: string;
  /** The fencing token: it rises with each claim, and a write with a lower one is refused. */
  readonly fence: number;
  /** What it takes to claim it: a dedicated room's state hash, or a host's token. */
  readonly key: string;
  /** The tokens of a dedicated room's seats. */
  readonly seats: string;
  readonly isClosed: boolean;
}

export interface Found {
  readonly room: RoomRecord;
  /** Only while its lease lasts. */
  readonly owner?: Peer;
}

export interface Sharing {
  readonly keptMs: number;
  /** How many later uses keep it for that long again. */
  readonly renewals: number;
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
  get(code: string): Promise<Found | undefined>;
  /**
   * Public rooms that are not locked, have a living owner and have all of `terms`: those with a
   * free seat first, and of them the fullest.
   */
  list(
    definition: string,
    hosted: boolean,
    terms: readonly string[],
    count: number,
  ): Promise<Required<Found>[]>;
  /** The room that last said that the account with this digest may take a seat back. */
  findSeat(definition: string, account: string): Promise<Found | undefined>;
  /** Gives what the first to use this key offered, and how many have used it, with this caller. */
  share(key: string, offer: string, sharing: Sharing): Promise<{ value: string; uses: number }>;
  /** Takes a room whose fence is still `fence`, and which no other living process owns. */
  claim(by: string, code: string, fence: number): Promise<boolean>;
  /** False if the fence is not the room's, or the changes do not follow on what is kept. */
  save(code: string, fence: number, changes: Changes): Promise<boolean>;
  load(code: string): Promise<Records>;
  /** Ends the process's lease. */
  leave(id: string): Promise<void>;
  close(): void;
}

/** Stands for a user's text in a key or a list. */
export function digest(text: string): string {
  return createHash('sha256').update(text, 'utf16le').digest('base64url').slice(0, 22);
}

/** Whether a record's list has all of these words. */
export function holds(list: string, words: readonly string[]): boolean {
  const all = list.split(' ');
  return words.every((word) => word !== '' && all.includes(word));
}

export function servedBy(
  { games }: Pick<Process, 'games'>,
  definition: string,
): ServedGame | undefined {
  return games.find((game) => game.definition === definition);
}

export function canContinue(
  { games }: Pick<Process, 'games'>,
  room: Pick<RoomRecord, 'hosted' | 'key'>,
): boolean {
  return room.hosted || games.some(({ stateHash }) => stateHash === room.key);
}
