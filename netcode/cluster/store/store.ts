/** What the processes of a cluster share. Each call is atomic, and is all the agreement that they need. */
import { createHash } from 'node:crypto';
import type { Changes, Records } from '../../migration/format/records.js';
import type { Listing } from '../../protocol/signals/listing.js';
import type { CloseReason } from '../../schema/rules.js';

/** How long a room is kept after its owner last wrote it. */
export const ROOM_KEPT_MS = 24 * 3600_000;
/** A closed room is remembered for its players. One that has had other owners is kept as if open, lest they bring it back. */
export const CLOSED_KEPT_MS = 10 * 60_000;
/** Longer than it takes for a hung process's rooms to be voted on. */
export const HANG_KEPT_MS = 60_000;
/** Of each definition, in the answer to one beat. */
export const ORPHANS_LISTED = 16;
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
  /** It has no headroom for newcomers. */
  readonly isFull: boolean;
  readonly takesHosts: boolean;
  readonly leaseMs: number;
}

export interface Peer extends Process {
  /** It has missed a beat, and may well be dead. */
  readonly isOverdue: boolean;
}

/** Lists are words between spaces, and `shown` is JSON, because Redis's scripts would garble anything nested. */
export interface RoomRecord extends Omit<Listing, 'options' | 'published'>, Runner {
  readonly definition: string;
  readonly isPublic: boolean;
  readonly isLocked: boolean;
  /** It is listed after all others, as its host's address has too many. */
  readonly isSurplus: boolean;
  /** Its options, what it publishes, and the digest of its host's address. */
  readonly shown: string;
  /** The digests of its options' terms. */
  readonly terms: string;
  /** The digests of the accounts that may take a seat back. */
  readonly reclaimableBy: string;
  /** Empty once it has been let go of. Its owner hands it over by naming the next. */
  readonly owner: string;
  /** The fencing token: it rises with each claim, and a write with a lower one is refused. */
  readonly fence: number;
  /** Rises with each write under one fence, so that a late one undoes nothing. */
  readonly version: number;
  /** What it takes to claim it: a dedicated room's state hash, or a host's token. */
  readonly key: string;
  /** The tokens of a dedicated room's seats, or the digests of a hosted one's. */
  readonly seats: string;
  /** How often its rules have hung a process, and how many owners it has lost in a short time. */
  readonly hangs: number;
  readonly crashes: number;
  /** Set from when it begins to close. */
  readonly closeReason: CloseReason | '';
  readonly isClosed: boolean;
}

/** The process that may be running a dedicated room, with or without the store. A new owner is not that at once. */
export interface Runner {
  /** Empty if none may. */
  readonly runner: string;
  readonly runnerUrl: string;
  /** How long it may go on after its last write. */
  readonly maxOutageMs: number;
  /** The tokens of the seats, half of which it must then hear. */
  readonly voters: string;
}

export const NO_RUNNER: Runner = { runner: '', runnerUrl: '', maxOutageMs: 0, voters: '' };

/** `lost` if the room is another's. `refused` if only this write will not do. */
export type WriteResult = 'kept' | 'refused' | 'lost';

export interface Found {
  readonly room: RoomRecord;
  /** Only while its lease lasts. */
  readonly owner?: Peer;
  /** Since its runner last wrote it. */
  readonly unwrittenMs: number;
  /** Some room has been blamed for hanging that process, so its end says nothing of the others. */
  readonly hasRunnerHung: boolean;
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
  /** The codes of all the rooms that have been handed to this process, and that it has yet to run. */
  readonly assigned: readonly string[];
  /** Some dedicated rooms that nobody writes: of this process's definitions, or of retired ones. */
  readonly orphans: readonly Pick<RoomRecord, 'code' | 'key'>[];
  /** The next beat must describe this process's definitions. */
  readonly lacksDescriptions: boolean;
}

export interface RecordPage {
  readonly records: Records;
  /** Asks for the next page, if there is one. */
  readonly cursor: string | undefined;
}

export interface Store {
  /** Whether it outlives the processes, so that rooms can wait in it for the next. */
  readonly isDurable: boolean;
  /** Renews the process's lease, and writes its rooms. `descriptions` are by state hash. */
  beat(
    process: Process,
    rooms: readonly RoomRecord[],
    descriptions: Readonly<Record<string, string>>,
  ): Promise<Beat>;
  /**
   * Writes both or neither. It is refused if the changes do not follow on what is kept, or if it
   * hands the room to a process that is stopping.
   */
  write(by: string, room: RoomRecord, changes?: Changes): Promise<WriteResult>;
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
  /** Takes a room that is still as it was seen, and which no other living process owns. A hosted one may have closed. */
  claim(by: string, seen: Pick<RoomRecord, 'code' | 'fence' | 'version'>): Promise<boolean>;
  /** A page of the room's checkpoint, small enough to read without holding other rooms up. */
  load(code: string, cursor?: string): Promise<RecordPage>;
  /** Of the definition with that state hash. */
  description(key: string): Promise<string | undefined>;
  /** Counts a hang against the room. Its owner's next write, if it lives to make one, takes that back. */
  blame(code: string): Promise<void>;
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
  { games, takesHosts }: Process,
  room: Pick<RoomRecord, 'hosted' | 'key'>,
): boolean {
  return room.hosted ? takesHosts : games.some(({ stateHash }) => stateHash === room.key);
}

export function takesNewcomers({ isDraining, isFull }: Process): boolean {
  return !isDraining && !isFull;
}
