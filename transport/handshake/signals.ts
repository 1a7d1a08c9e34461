/** The JSON text frames that set links up. */
import { CONNECTION_ERROR_CODES, ConnectionError, type ConnectionErrorCode } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { IceServer, Socket } from '../links/link.js';
import type { MailPositions } from '../mail.js';

/** Raised with any change to signals, packets or their contents that the other end could misread. */
export const PROTOCOL_VERSION = 1;
const MAX_NAME_LENGTH = 256;
const MAX_CREDENTIALS_LENGTH = 8192;

export interface RoomSettings {
  /** It is not listed, and only its code leads to it. */
  readonly private?: boolean;
  /** At most the game's own `maxPlayers`, which is the default. */
  readonly maxPlayers?: number;
}

/** What a client asks for. The transport only carries it. */
export interface JoinRequest {
  readonly room?: string;
  readonly create?: RoomSettings;
  readonly options?: Readonly<Record<string, unknown>>;
  /** Who the server found the client to be. Whatever a client itself puts here is dropped. */
  readonly account?: string;
}

/** The first signal on a socket names what it speaks. */
export interface Opening {
  readonly version: number;
  /** Names what the bytes mean. The netcode sends a hash of the game's definition. */
  readonly definition: string;
  readonly credentials?: string;
  /** Another process has chosen this one, so it does not choose again. */
  readonly isRedirected?: boolean;
}

export interface Hello extends Opening, JoinRequest {
  readonly type: 'hello';
  /** From an earlier welcome: asks for that connection back. */
  readonly token?: string;
  /** With a token: the last welcome's epoch, and how long the room has been silent. */
  readonly epoch?: number;
  readonly silentMs?: number;
  /** It would run the room if the host left. */
  readonly canHost?: boolean;
}

export interface Welcome {
  readonly type: 'welcome';
  readonly token: string;
  readonly graceMs: number;
  readonly room?: string;
  /** The other end is a player's page, behind a relay. */
  readonly hosted?: boolean;
  readonly iceServers?: readonly IceServer[];
  /** Rises each time that another host or process takes the room over. */
  readonly epoch?: number;
  /** Where this seat's messages stood when that happened. */
  readonly mail?: MailPositions;
  /** Other processes that know the way to the room. */
  readonly doors?: readonly string[];
}

/** Dial again at once: there, or else at the same address. */
export interface Redirect {
  readonly type: 'redirect';
  readonly url?: string;
}

/** The relay asks a guest to host its room, with this token. */
export interface TakeOver {
  readonly type: 'take-over';
  readonly token: string;
}

/** Another page hosts the room now. */
export interface Deposed {
  readonly type: 'deposed';
}

/** Ends the binary frames that hold a checkpoint, on a host's own socket. */
export interface CheckpointEnd {
  readonly type: 'checkpoint';
}

/** The relay's answer to a checkpoint. */
export interface Saved {
  readonly type: 'saved';
  /** Why it is not kept. */
  readonly problem?: string;
}

/** `attempt` pairs an answer and candidates with their offer. */
export interface Description {
  readonly type: 'offer' | 'answer';
  readonly attempt: number;
  readonly sdp: string;
  /** For a channel to the relay, not to the other end. */
  readonly relayed?: boolean;
}

export interface Candidate {
  readonly type: 'candidate';
  readonly attempt: number;
  readonly candidate: string;
}

/** Refuses a socket's first signal, or ends the connection for good. */
export interface Bye {
  readonly type: 'bye';
  readonly code: ConnectionErrorCode;
  readonly message: string;
  readonly fromRelay?: boolean;
}

/** A page offers a room, or with a token takes its own back. */
export interface Host extends Opening {
  readonly type: 'host';
  readonly token?: string;
  /** With a token: what another process needs to take the room in. */
  readonly room?: string;
  readonly epoch?: number;
  readonly seats?: readonly string[];
  readonly isPublic: boolean;
  readonly maxPlayers: number;
}

export interface Hosting {
  readonly type: 'hosting';
  readonly room: string;
  readonly token: string;
  readonly account?: string;
  readonly epoch?: number;
  readonly maxPlayers?: number;
  readonly isPublic?: boolean;
  readonly doors?: readonly string[];
}

/** `guest` tells a host that one is waiting; it opens a new socket for them with `attach`. */
export interface Ticket {
  readonly type: 'guest' | 'attach';
  readonly ticket: string;
  readonly iceServers?: readonly IceServer[];
}

/** A host's heartbeat, which the relay echoes. */
export interface Ping {
  readonly type: 'ping';
  readonly players: number;
  /** The players' tokens, when they have changed. */
  readonly seats?: readonly string[];
}

export interface List extends Opening {
  readonly type: 'list';
}

export interface RoomListing {
  readonly code: string;
  readonly players: number;
  readonly maxPlayers: number;
  readonly hosted: boolean;
}

export interface Rooms {
  readonly type: 'rooms';
  readonly rooms: readonly RoomListing[];
}

export type Signal =
  | Hello
  | Welcome
  | Description
  | Candidate
  | Bye
  | Host
  | Hosting
  | Ticket
  | Ping
  | List
  | Rooms
  | Redirect
  | TakeOver
  | Deposed
  | CheckpointEnd
  | Saved;

type Check = (value: unknown) => boolean;
type Checks = Readonly<Record<string, Check>>;

const textUpTo =
  (length: number): Check =>
  (value) =>
    typeof value === 'string' && value.length <= length;
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const shaped =
  (checks: Checks): Check =>
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    Object.entries(checks).every(([key, check]) => check(Reflect.get(value, key)));
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);

const text = textUpTo(LIMITS.frameBytes);
const name = textUpTo(MAX_NAME_LENGTH);
const count: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const flag: Check = (value) => typeof value === 'boolean';
const code: Check = (value) => CONNECTION_ERROR_CODES.includes(value as ConnectionErrorCode);
const iceServers = optional(
  listOf(shaped({ urls: name, username: optional(name), credential: optional(name) })),
);
const opening = {
  version: count,
  definition: name,
  credentials: optional(textUpTo(MAX_CREDENTIALS_LENGTH)),
  isRedirected: optional(flag),
};
const names = optional(listOf(name));
const resuming = { token: optional(name), room: optional(name), epoch: optional(count) };
const description = { attempt: count, sdp: text, relayed: optional(flag) };

const SHAPES = new Map<unknown, Checks>(
  Object.entries<Checks>({
    hello: {
      ...opening,
      ...resuming,
      silentMs: optional(count),
      canHost: optional(flag),
      create: optional(shaped({ private: optional(flag), maxPlayers: optional(count) })),
      options: optional(shaped({})),
      account: optional(name),
    },
    welcome: {
      token: name,
      graceMs: count,
      room: optional(name),
      hosted: optional(flag),
      iceServers,
      epoch: optional(count),
      mail: optional(shaped({ seen: count, first: count, offered: count, wentBack: flag })),
      doors: names,
    },
    redirect: { url: optional(name) },
    'take-over': { token: name },
    deposed: {},
    checkpoint: {},
    saved: { problem: optional(text) },
    offer: description,
    answer: description,
    candidate: { attempt: count, candidate: textUpTo(1024) },
    bye: { code, message: text, fromRelay: optional(flag) },
    host: { ...opening, ...resuming, seats: names, isPublic: flag, maxPlayers: count },
    hosting: {
      room: name,
      token: name,
      account: optional(name),
      epoch: optional(count),
      maxPlayers: optional(count),
      isPublic: optional(flag),
      doors: names,
    },
    guest: { ticket: name, iceServers },
    attach: { ticket: name },
    ping: { players: count, seats: names },
    list: opening,
    rooms: {
      rooms: listOf(shaped({ code: name, players: count, maxPlayers: count, hosted: flag })),
    },
  }),
);

/** For a signal made of a user's options: throws, naming the one that the other end would refuse. */
export function checkSignal(signal: Signal): void {
  const checks = Object.entries(SHAPES.get(signal.type) ?? {});
  const [wrong] = checks.find(([key, check]) => !check(Reflect.get(signal, key))) ?? [];
  if (wrong) throw new TypeError(`The option ${wrong} has the wrong type, or is too long.`);
}

export function sendSignal(socket: Socket | undefined, signal: Signal): void {
  socket?.sendText(JSON.stringify(signal));
}

/** Undefined for anything that is not a well-formed signal. Unknown fields are dropped. */
export function decodeSignal(json: string): Signal | undefined {
  if (json.length > LIMITS.frameBytes) return undefined;
  try {
    const given = JSON.parse(json) as Record<string, unknown>;
    const checks = SHAPES.get(given.type);
    if (!checks || !shaped(checks)(given)) return undefined;
    const known = ['type', ...Object.keys(checks)].map((key) => [key, given[key]]);
    return Object.fromEntries(known) as Signal;
  } catch {
    return undefined;
  }
}

export function redirect(socket: Socket, url?: string): void {
  sendSignal(socket, { type: 'redirect', url });
  socket.close();
}

export function refuse(
  socket: Socket,
  { code, message }: ConnectionError,
  fromRelay?: boolean,
): void {
  sendSignal(socket, { type: 'bye', code, message, fromRelay });
  socket.close();
}

/** Throws a `ConnectionError` unless both ends would read the same bytes the same way. */
export function checkOpening(
  { version, definition }: Opening,
  expected: string = definition,
): void {
  if (version !== PROTOCOL_VERSION) {
    throw new ConnectionError(
      'protocol-mismatch',
      `The client speaks protocol ${version} and the server ${PROTOCOL_VERSION}. Use the same version of tautline on both.`,
    );
  }
  if (definition !== expected) {
    throw new ConnectionError(
      'definition-mismatch',
      "The client's game definition is not the room's. Reload the page, or rebuild both from the same definition.",
    );
  }
}
