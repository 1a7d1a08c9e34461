/** The signals between a relay and the pages that host its rooms. */
import {
  type Checks,
  count,
  decodeWith,
  flag,
  listOf,
  name,
  optional,
  shaped,
  text,
} from '../../../transport/handshake/shapes.js';
import {
  ICE_SERVERS,
  OPENING,
  type Opening,
  sendSignal,
} from '../../../transport/handshake/signals.js';
import type { IceServer } from '../../../transport/links/link.js';
import type { Values } from '../../schema/record-type.js';
import { listable } from './listing.js';

/** A host holds a peer connection for each guest. */
export const MAX_HOSTED_PLAYERS = 100;
/** What a relay keeps of a hosted room, counting 100 bytes for each entity and job besides its own. */
export const MAX_HOSTED_CHECKPOINT_BYTES = 8 * 1024 * 1024;

/** A page offers a room, or with a token takes its own back. */
export interface Host extends Opening {
  readonly type: 'host';
  readonly isPublic: boolean;
  readonly maxPlayers: number;
  readonly options?: Values;
  readonly token?: string;
  /** With a token: what another process needs to take the room in. */
  readonly room?: string;
  readonly epoch?: number;
  readonly seats?: RoomStatus['seats'];
}

/** The secret with which the host's own player claims their seat, and what the room knows it by. */
export interface OwnSeat {
  readonly claim: string;
  readonly digest: string;
}

export interface Hosting {
  readonly type: 'hosting';
  readonly room: string;
  readonly token: string;
  readonly account?: string;
  /** For a new room. */
  readonly seat?: OwnSeat;
  readonly epoch: number;
  readonly maxPlayers: number;
  readonly isPublic: boolean;
  readonly options: Values;
  readonly addresses?: readonly string[];
}

/** What only the host knows of its room. */
export interface RoomStatus {
  /** With those who are still joining. */
  readonly players: number;
  /** The digests of the seats whose players are in the room, and of those that an account may take back. */
  readonly seats: readonly string[];
  readonly reclaimable: readonly string[];
  /** Those of the guests who have a say in whether the host is lost, and that of its own player. */
  readonly voters: readonly string[];
  readonly own?: string;
  readonly isLocked: boolean;
  readonly published: Values;
}

/** A host's heartbeat, with the status if that has changed. The relay answers with one. */
export interface Ping {
  readonly type: 'ping';
  readonly status?: RoomStatus;
}

/** A guest's hello follows on this stream. */
export interface GuestArrival {
  readonly type: 'guest';
  readonly stream: number;
  /** The digest of the seat that it claims, or is to be given. */
  readonly seat: string;
  readonly iceServers?: readonly IceServer[];
}

/**
 * The host is going. The relay looks for another, for at least `waitMs`. A host that stays to hear
 * is told `deposed` once another runs the room, or `bye` if none will.
 */
export interface Resign {
  readonly type: 'resign';
  readonly waitMs: number;
}

/** The relay asks a guest to host its room, with this token. */
export interface TakeOver {
  readonly type: 'take-over';
  readonly token: string;
  /** The digest of that guest's seat. */
  readonly seat: string;
  /** Who the relay has just found that guest to be. */
  readonly account?: string;
}

/** Another page hosts the room now. */
export interface Deposed {
  readonly type: 'deposed';
}

/** Ends the binary frames that hold a checkpoint, on their stream. */
export interface CheckpointEnd {
  readonly type: 'checkpoint';
}

/** The relay's answer to a checkpoint. */
export interface Saved {
  readonly type: 'saved';
  /** Why it is not kept. */
  readonly problem?: string;
}

export type HostSignal =
  Host | Hosting | Ping | GuestArrival | Resign | TakeOver | Deposed | CheckpointEnd | Saved;

const STATUS = optional(
  shaped({
    players: count,
    seats: listOf(name),
    reclaimable: listOf(name),
    voters: listOf(name),
    own: optional(name),
    isLocked: flag,
    published: listable,
  }),
);

export const HOST: Checks = {
  ...OPENING,
  isPublic: flag,
  maxPlayers: count,
  options: optional(listable),
  token: optional(name),
  room: optional(name),
  epoch: optional(count),
  seats: optional(listOf(name)),
};

const SHAPES: Record<HostSignal['type'], Checks> = {
  host: HOST,
  hosting: {
    room: name,
    token: name,
    account: optional(name),
    seat: optional(shaped({ claim: name, digest: name })),
    epoch: count,
    maxPlayers: count,
    isPublic: flag,
    options: listable,
    addresses: optional(listOf(name)),
  },
  ping: { status: STATUS },
  guest: { stream: count, seat: name, iceServers: ICE_SERVERS },
  resign: { waitMs: count },
  'take-over': { token: name, seat: name, account: optional(name) },
  deposed: {},
  checkpoint: {},
  saved: { problem: optional(text) },
};

export const sendHostSignal = sendSignal<HostSignal>;

export function decodeHostSignal(json: string): HostSignal | undefined {
  return decodeWith(SHAPES, json);
}
