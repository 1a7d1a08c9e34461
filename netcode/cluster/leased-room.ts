/** What a cluster needs of the dedicated rooms that this process runs. */

import type { Changes, Records } from '../migration/format/records.js';
import type { ListedRoom } from '../relay/directory.js';
import type { CloseReason } from '../schema/rules.js';
import type { RoomRecord, ServedGame } from './store/store.js';

/** A player who is there, and so has a say in where the room runs. */
export interface Voter {
  readonly token: string;
  /** They have acked a packet that was sent since then, or know that they have left. */
  isAccountedFor(sinceMs: number): boolean;
}

export interface LeasedRoom extends ListedRoom {
  readonly hosted: false;
  readonly voters: readonly Voter[];
  /** The tokens of the seats whose clients have been heard by this process. */
  readonly arrived: ReadonlySet<string>;
  readonly closeReason: CloseReason | undefined;
  /** Stops it, and gives its last changes; none if it is opening or closing. */
  stop(): Promise<Changes | undefined>;
  /** It could not be handed over after all. */
  carryOn(): void;
  /** Has its clients dial again, and so ask the other processes, while their seats stay. */
  dropLinks(): void;
  close(reason: CloseReason): void;
}

export const isDedicated = (room: ListedRoom | undefined): room is LeasedRoom =>
  room?.hosted === false;

export interface Continuation {
  readonly record: RoomRecord;
  readonly records: Records;
  /** Of the room's definition, where that is not one of this process's. */
  readonly description?: string;
  /** It is restored only so that its last rules can run. */
  readonly closeReason?: CloseReason;
}

export interface ContinuedRooms {
  readonly games: readonly ServedGame[];
  /** Of its games' definitions, by state hash. */
  readonly descriptions: Readonly<Record<string, string>>;
  /** Whether one of its games is another version of the one described. */
  succeeds(description: string): boolean;
  /** Rejects with a `CheckpointError` if the records will not do. */
  continueRoom(continuation: Continuation): Promise<void>;
}
