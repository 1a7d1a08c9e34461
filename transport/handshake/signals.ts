/** The JSON text frames that set links up. */
import { ConnectionError, type ConnectionErrorCode } from '../errors.js';
import type { IceServer, Socket } from '../links/link.js';
import {
  type Checks,
  count,
  decodeWith,
  flag,
  listOf,
  name,
  optional,
  record,
  shaped,
  text,
  textUpTo,
} from './shapes.js';

/** Raised with any change to signals, packets or their contents that the other end could misread. */
export const PROTOCOL_VERSION = 2;
const MAX_CREDENTIALS_LENGTH = 8192;

/** What the two applications tell each other in a handshake. The transport only carries it. */
export type Details = Readonly<Record<string, unknown>>;

/** The first signal on a socket names what it speaks. */
export interface Opening {
  readonly version: number;
  /** Names what the bytes mean. The netcode sends a hash of the game's definition. */
  readonly definition: string;
  readonly credentials?: string;
  /** Another process has chosen this one, so it does not choose again. */
  readonly isRedirected?: boolean;
}

export interface Hello extends Opening {
  readonly type: 'hello';
  readonly request?: Details;
  /** From an earlier welcome: asks for that connection back. */
  readonly token?: string;
  /** With a token: how long the other end has been silent. */
  readonly silentMs?: number;
  /** From the last redirect. */
  readonly pass?: string;
}

export interface Welcome {
  readonly type: 'welcome';
  /** One that differs from the hello's names a new connection, in place of that one. */
  readonly token: string;
  readonly graceMs: number;
  readonly reply?: Details;
  /** The other end is a page, behind a relay. */
  readonly hosted?: boolean;
  readonly iceServers?: readonly IceServer[];
  /** Other processes to dial, should this one go. */
  readonly addresses?: readonly string[];
}

/** Dial again at once: there, or else at the same address. */
export interface Redirect {
  readonly type: 'redirect';
  readonly url?: string;
  /** To be shown there. It stands for what this process has found out about the client. */
  readonly pass?: string;
}

/** Other processes to dial, in place of those that the welcome named. */
export interface Addresses {
  readonly type: 'addresses';
  readonly addresses: readonly string[];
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

export type Signal = Hello | Welcome | Description | Candidate | Bye | Redirect | Addresses;

export const ICE_SERVERS = optional(
  listOf(shaped({ urls: name, username: optional(name), credential: optional(name) })),
);
export const OPENING: Checks = {
  version: count,
  definition: name,
  credentials: optional(textUpTo(MAX_CREDENTIALS_LENGTH)),
  isRedirected: optional(flag),
};
export const HELLO: Checks = {
  ...OPENING,
  request: optional(record),
  token: optional(name),
  silentMs: optional(count),
  pass: optional(name),
};
const DESCRIPTION = { attempt: count, sdp: text, relayed: optional(flag) };

const SHAPES = {
  hello: HELLO,
  welcome: {
    token: name,
    graceMs: count,
    reply: optional(record),
    hosted: optional(flag),
    iceServers: ICE_SERVERS,
    addresses: optional(listOf(name)),
  },
  redirect: { url: optional(name), pass: optional(name) },
  addresses: { addresses: listOf(name) },
  offer: DESCRIPTION,
  answer: DESCRIPTION,
  candidate: { attempt: count, candidate: textUpTo(1024) },
  bye: { code: textUpTo(32), message: text, fromRelay: optional(flag) },
};

/** An application may send signals of its own, and name their type as `Sent`. */
export function sendSignal<Sent extends { readonly type: string } = Signal>(
  socket: Socket | undefined,
  signal: NoInfer<Sent>,
): void {
  socket?.sendText(JSON.stringify(signal));
}

/** Undefined for anything that is not a well-formed signal. Unknown fields are dropped. */
export function decodeSignal(json: string): Signal | undefined {
  return decodeWith(SHAPES, json);
}

export function redirect(socket: Socket, url?: string, pass?: string): void {
  sendSignal(socket, { type: 'redirect', url, pass });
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

export function definitionMismatch(): ConnectionError {
  return new ConnectionError(
    'definition-mismatch',
    "The client's definition is not the server's. Reload the page, or rebuild both from the same definition.",
  );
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
  if (definition !== expected) throw definitionMismatch();
}
