/** The other side of the handshake: admits, refuses or resumes whoever is behind a socket. */
import {
  Connection,
  type ConnectionOptions,
  DEFAULT_GRACE_MS,
  GATE_MARGIN_MS,
} from '../connection.js';
import { ConnectionError } from '../errors.js';
import type { Socket } from '../links/link.js';
import type { Mail } from '../mail.js';
import { AcceptedClient, type ClientEntrance } from './accepted-client.js';
import { Lobby, serverFull } from './pending-sockets.js';
import { checkOpening, type Hello, type JoinRequest, refuse, type Welcome } from './signals.js';

/** The least is twice the heartbeat. */
const GRACE_RANGE_MS = [1000, 3_600_000] as const;
export const DEFAULT_MAX_CONNECTIONS = 2000;

export const shutDown = (): ConnectionError =>
  new ConnectionError('server-closed', 'The server has shut down.');

/** Runs before the first packet is read. Return the room's code, if you have rooms. */
export type OnConnection = (connection: Connection, request: JoinRequest, nowMs: number) => unknown;

/** A room that has moved is known by its code and its epoch. */
export class RoomName {
  constructor(
    readonly room: string,
    readonly epoch: number,
  ) {}
}

export interface AcceptOptions extends Pick<ConnectionOptions, 'onError'> {
  /** Names what the bytes mean. A client with any other is refused. */
  readonly definition: string;
  /** How long a client may stay silent before it is gone. Default 30,000. */
  readonly graceMs?: number;
  /** The most clients at once, and apart from them the most unfinished handshakes. Default 2,000. */
  readonly maxConnections?: number;
  /** Throw a `ConnectionError` to refuse the client with it. */
  readonly onConnection: OnConnection;
}

export class Acceptor {
  private readonly clients = new Map<string, AcceptedClient>();
  /** Why recent clients were put out, for one whose socket was down when it was told. */
  private readonly farewells = new Map<string, Pick<ConnectionError, 'code' | 'message'>>();
  private readonly tokens = new WeakMap<Connection, string>();
  private readonly lobby: Lobby;
  private readonly maxConnections: number;
  private readonly graceMs: number;

  /** `newToken` gives a secret that cannot be guessed. */
  constructor(
    private readonly newToken: () => string,
    private readonly options: AcceptOptions,
  ) {
    this.maxConnections = options.maxConnections ?? DEFAULT_MAX_CONNECTIONS;
    this.lobby = new Lobby(this.maxConnections);
    this.graceMs = options.graceMs ?? DEFAULT_GRACE_MS;
    const [min, max] = GRACE_RANGE_MS;
    if (!(Number.isInteger(this.graceMs) && this.graceMs >= min && this.graceMs <= max)) {
      throw new RangeError(
        `graceMs is ${this.graceMs}. Give a whole number from ${min} to ${max}.`,
      );
    }
  }

  get isIdle(): boolean {
    return this.clients.size === 0 && this.lobby.size === 0;
  }

  knows(token: string): boolean {
    return this.clients.has(token) || this.farewells.has(token);
  }

  /** @internal By token. */
  get seats(): ReadonlyMap<string, AcceptedClient> {
    return this.clients;
  }

  /** @internal */
  tokenOf(connection: Connection): string {
    return this.tokens.get(connection) ?? '';
  }

  /** @internal Holds a seat that another acceptor gave, for its client to resume within the grace. */
  inherit(token: string, mail: Mail, name: RoomName, nowMs: number): Connection {
    const { undelivered: _, ...positions } = mail;
    const connection = this.newConnection(nowMs, mail);
    this.seat(connection, token, { ...name, mail: positions });
    return connection;
  }

  /** Takes a new socket, and waits for its hello. */
  accept(socket: Socket, entrance: ClientEntrance, nowMs: number): void {
    this.lobby.enter(socket, nowMs, (signal, atMs) => {
      this.lobby.leave(socket);
      // Only a relay's word for who a client is counts, and only a host is behind one.
      const account =
        entrance.offerRelayedChannel && signal?.type === 'hello' ? signal.account : undefined;
      if (signal?.type === 'hello') this.admit(socket, { ...signal, account }, entrance, atMs);
      else refuse(socket, new ConnectionError('bad-peer', 'Expected a hello.'));
    });
  }

  /** For a socket whose hello has been read already. Returns the refusal, if it was refused. */
  admit(
    socket: Socket,
    hello: Hello,
    entrance: ClientEntrance,
    nowMs: number,
    onConnection: OnConnection = this.options.onConnection,
  ): ConnectionError | undefined {
    try {
      checkOpening(hello, this.options.definition);
      const { token } = hello;
      const client =
        token === undefined ? this.open(hello, entrance, onConnection, nowMs) : this.resume(token);
      client.canHost = hello.canHost ?? false;
      client.adopt(socket, entrance, nowMs);
      return undefined;
    } catch (error) {
      const refusal = refusalFor(error, this.options.onError ?? console.error);
      refuse(socket, refusal);
      return refusal;
    }
  }

  update(nowMs: number): void {
    this.lobby.update(nowMs);
    for (const client of this.clients.values()) client.update(nowMs);
  }

  /** Ends every connection once its messages are delivered. Update until `isIdle`. */
  close(nowMs: number, reason: ConnectionError = shutDown()): void {
    this.lobby.close(reason);
    for (const { connection } of this.clients.values()) connection.close(nowMs, reason);
  }

  /** Ends every connection at once. */
  abort(reason: ConnectionError = shutDown()): void {
    for (const { connection } of this.clients.values()) connection.abort(reason);
  }

  private resume(token: string): AcceptedClient {
    const client = this.clients.get(token);
    if (client) return client;
    const { code, message } = this.farewells.get(token) ?? expired();
    throw new ConnectionError(code, message);
  }

  private open(
    hello: Hello,
    entrance: ClientEntrance,
    onConnection: OnConnection,
    nowMs: number,
  ): AcceptedClient {
    if (this.clients.size >= this.maxConnections) throw serverFull();
    const connection = this.newConnection(nowMs);
    const { create, options, account } = hello;
    const giveBack = entrance.takeSeat?.();
    let given: unknown;
    try {
      given = onConnection(connection, { room: hello.room, create, options, account }, nowMs);
    } catch (error) {
      giveBack?.();
      throw error;
    }
    if (giveBack) connection.whenClosed(giveBack);
    if (connection.closeReason) throw connection.closeReason;
    const room = typeof given === 'string' ? given : undefined;
    return this.seat(connection, this.newToken(), given instanceof RoomName ? given : { room });
  }

  private newConnection(nowMs: number, mail?: Mail): Connection {
    const { graceMs } = this;
    const { onError } = this.options;
    return new Connection(nowMs, { graceMs, onError, mail, gateMarginMs: GATE_MARGIN_MS.server });
  }

  private seat(connection: Connection, token: string, place: Partial<Welcome>): AcceptedClient {
    const { graceMs } = this;
    const client = new AcceptedClient(connection, { ...place, type: 'welcome', token, graceMs });
    this.clients.set(token, client);
    this.tokens.set(connection, token);
    connection.whenClosed((reason) => this.forget(token, reason));
    return client;
  }

  private forget(token: string, reason: ConnectionError): void {
    this.clients.delete(token);
    if (reason.code === 'closed' || reason.code === 'timed-out') return;
    // A copy, because an error's stack trace holds on to the objects that it passed through.
    this.farewells.set(token, { code: reason.code, message: reason.message });
    const [oldest] = this.farewells.keys();
    if (this.farewells.size > this.maxConnections) this.farewells.delete(oldest as string);
  }
}

/** What the client is told. Any other error is the server's own business, and goes to `onError`. */
export function refusalFor(error: unknown, onError: (error: unknown) => void): ConnectionError {
  if (error instanceof ConnectionError) return error;
  onError(error);
  return new ConnectionError('refused', 'The server failed.');
}

export function expired(): ConnectionError {
  return new ConnectionError('timed-out', 'The server no longer has this connection. Join again.');
}
