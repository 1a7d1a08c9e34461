/** The connections that a server or a host has accepted, by the tokens that resume them. */

import { Connection, type ConnectionOptions, GATE_MARGIN_MS } from '../connection.js';
import { ConnectionError, refusalFor } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { Socket } from '../links/link.js';
import { DEFAULT_GRACE_MS, MAX_GRACE_MS, MIN_GRACE_MS } from '../timing.js';
import { AcceptedClient, type ClientEntrance } from './accepted-client.js';
import { type Details, type Hello, refuse } from './signals.js';

const MAX_FAREWELLS = 2000;

export interface Handshake {
  /** What the client gave `connect` as `request`. Check it, as it can be any JSON. */
  readonly request: Details;
  /** Set it to answer. The client's `onConnection` gets it. */
  reply?: Details;
}

/** Runs before the first packet is read. Throw a `ConnectionError` to refuse the client with it. */
export type OnConnection = (connection: Connection, handshake: Handshake, nowMs: number) => unknown;

export interface ClientsOptions extends Pick<ConnectionOptions, 'onError'> {
  /** How long a client may stay silent before it is gone. Default 30,000. */
  readonly graceMs?: number;
}

export class AcceptedClients {
  readonly graceMs: number;
  private readonly byToken = new Map<string, AcceptedClient>();
  private readonly byConnection = new WeakMap<Connection, AcceptedClient>();
  /** Why recent clients were put out, for one whose socket was down when it was told. */
  private readonly farewells = new Map<string, Pick<ConnectionError, 'code' | 'message'>>();

  /** `newToken` gives a secret that cannot be guessed. */
  constructor(
    private readonly newToken: () => string,
    private readonly options: ClientsOptions,
  ) {
    this.graceMs = options.graceMs ?? DEFAULT_GRACE_MS;
    const [min, max] = [MIN_GRACE_MS, MAX_GRACE_MS];
    if (!(Number.isInteger(this.graceMs) && this.graceMs >= min && this.graceMs <= max)) {
      throw new RangeError(
        `graceMs is ${this.graceMs}. Give a whole number from ${min} to ${max}.`,
      );
    }
  }

  get size(): number {
    return this.byToken.size;
  }

  /** A connection in play is due again at almost every poll, so one pass over all costs less than a job for each. */
  get dueMs(): number {
    return this.size > 0 ? 0 : Number.POSITIVE_INFINITY;
  }

  knows(token: string | undefined): boolean {
    return token !== undefined && (this.byToken.has(token) || this.farewells.has(token));
  }

  /**
   * Resumes the connection that the hello names, if it is known here. Otherwise `onConnection` is
   * offered a new one. Returns the refusal, if there was one.
   */
  admit(
    socket: Socket,
    hello: Hello,
    entrance: ClientEntrance,
    nowMs: number,
    onConnection: OnConnection,
  ): ConnectionError | undefined {
    try {
      const client = this.resume(hello.token ?? '') ?? this.open(hello, onConnection, nowMs);
      client.adopt(socket, entrance, nowMs);
      return undefined;
    } catch (error) {
      const refusal = refusalFor(error, this.options.onError ?? console.error);
      refuse(socket, refusal);
      return refusal;
    }
  }

  update(nowMs: number): void {
    for (const client of this.byToken.values()) client.update(nowMs);
  }

  /** Ends a connection here, and tells its client to dial again: there, or at the same address. */
  redirect(connection: Connection, url: string | undefined): void {
    this.byConnection.get(connection)?.redirect(url);
  }

  /** Tells a client which other processes to dial, should this one go. */
  announce(connection: Connection, addresses: readonly string[]): void {
    this.byConnection.get(connection)?.announce(addresses);
  }

  /** Ends every connection once its messages are delivered. */
  close(nowMs: number, reason: ConnectionError): void {
    for (const { connection } of this.byToken.values()) connection.close(nowMs, reason);
  }

  /** Ends every connection at once. */
  abort(reason: ConnectionError): void {
    for (const { connection } of this.byToken.values()) connection.abort(reason);
  }

  private resume(token: string): AcceptedClient | undefined {
    const farewell = this.farewells.get(token);
    if (farewell) throw new ConnectionError(farewell.code, farewell.message);
    return this.byToken.get(token);
  }

  private open({ request = {} }: Hello, onConnection: OnConnection, nowMs: number): AcceptedClient {
    const { graceMs } = this;
    const { onError } = this.options;
    const gateMarginMs = GATE_MARGIN_MS.server;
    const lookahead = { own: LIMITS.fragmentWindow, peer: LIMITS.clientLookahead };
    const connection = new Connection(nowMs, { graceMs, onError, gateMarginMs, lookahead });
    const handshake: Handshake = { request };
    try {
      onConnection(connection, handshake, nowMs);
    } catch (error) {
      connection.abort(new ConnectionError('refused', 'The connection was refused.'));
      throw error;
    }
    if (connection.closeReason) throw connection.closeReason;

    const token = this.newToken();
    const { reply } = handshake;
    const client = new AcceptedClient(connection, { type: 'welcome', token, graceMs, reply });
    this.byToken.set(token, client);
    this.byConnection.set(connection, client);
    connection.whenClosed((reason) => this.forget(token, reason));
    return client;
  }

  private forget(token: string, { code, message }: ConnectionError): void {
    this.byToken.delete(token);
    if (code === 'closed' || code === 'away' || code === 'timed-out') return;
    // A copy, because an error's stack trace holds on to the objects that it passed through.
    this.farewells.set(token, { code, message });
    const [oldest] = this.farewells.keys();
    if (this.farewells.size > MAX_FAREWELLS) this.farewells.delete(oldest as string);
  }
}
