/** The server's side of the handshake: admits, refuses or resumes whoever is behind a socket. */
import {
  Connection,
  type ConnectionOptions,
  DEFAULT_GRACE_MS,
  GATE_MARGIN_MS,
} from '../connection.js';
import { ConnectionError } from '../errors.js';
import type { Channel, Socket } from '../links/link.js';
import { AcceptedClient } from './accepted-client.js';
import type { UdpAddress } from './sdp.js';
import { checkName, decodeSignal, encodeSignal, type Hello, PROTOCOL_VERSION } from './signals.js';

const HELLO_MS = 5000;
/** The least is twice the heartbeat. */
const GRACE_RANGE_MS = [1000, 3_600_000] as const;
const DEFAULT_MAX_CONNECTIONS = 2000;

export interface AcceptOptions extends Pick<ConnectionOptions, 'onError'> {
  /** Names what the bytes mean. A client with any other is refused. */
  readonly definition: string;
  /** How long a client may stay silent before it is gone. Default 30,000. */
  readonly graceMs?: number;
  /** The most clients at once, and apart from them the most unfinished handshakes. Default 2,000. */
  readonly maxConnections?: number;
  /**
   * Runs before the first packet is read. `room` is the one asked for; return the one given, if
   * you have rooms. Throw a `ConnectionError` to refuse the client with it.
   */
  onConnection(connection: Connection, room: string | undefined, nowMs: number): unknown;
}

export interface ServerPlatform {
  answerChannel(): Channel;
  /** A secret that cannot be guessed. */
  newToken(): string;
}

export class Acceptor {
  private readonly clients = new Map<string, AcceptedClient>();
  /** Sockets that have not said hello, and when they opened. */
  private readonly greeting = new Map<Socket, number>();
  /** Why recent clients were put out, for one whose socket was down when it was told. */
  private readonly farewells = new Map<string, ConnectionError>();
  private readonly maxConnections: number;
  private readonly graceMs: number;

  constructor(
    private readonly platform: ServerPlatform,
    private readonly options: AcceptOptions,
  ) {
    this.maxConnections = options.maxConnections ?? DEFAULT_MAX_CONNECTIONS;
    this.graceMs = options.graceMs ?? DEFAULT_GRACE_MS;
    const [min, max] = GRACE_RANGE_MS;
    if (!(Number.isInteger(this.graceMs) && this.graceMs >= min && this.graceMs <= max)) {
      throw new RangeError(
        `graceMs is ${this.graceMs}. Give a whole number from ${min} to ${max}.`,
      );
    }
    checkName('definition', options.definition);
  }

  get isIdle(): boolean {
    return this.clients.size === 0 && this.greeting.size === 0;
  }

  accept(socket: Socket, candidate: UdpAddress, nowMs: number): void {
    if (this.greeting.size >= this.maxConnections) {
      refuse(socket, serverFull());
      return;
    }
    this.greeting.set(socket, nowMs);
    socket.onClose = () => this.greeting.delete(socket);
    socket.onText = (text, atMs) => {
      this.greeting.delete(socket);
      try {
        this.clientFor(this.readHello(text), atMs).adopt(socket, candidate, atMs);
      } catch (error) {
        const isRefusal = error instanceof ConnectionError;
        refuse(socket, isRefusal ? error : new ConnectionError('refused', 'The server failed.'));
        if (!isRefusal) (this.options.onError ?? console.error)(error);
      }
    };
  }

  update(nowMs: number): void {
    for (const [socket, sinceMs] of this.greeting) {
      if (nowMs - sinceMs < HELLO_MS) break;
      this.greeting.delete(socket);
      socket.close();
    }
    for (const client of this.clients.values()) client.update(nowMs);
  }

  /** Ends every connection once its messages are delivered. Update until `isIdle`. */
  close(nowMs: number): void {
    const reason = shutDown();
    for (const socket of this.greeting.keys()) refuse(socket, reason);
    this.greeting.clear();
    for (const { connection } of this.clients.values()) connection.close(nowMs, reason);
  }

  /** Ends every connection at once. */
  abort(): void {
    for (const { connection } of this.clients.values()) connection.abort(shutDown());
  }

  private readHello(text: string): Hello {
    const hello = decodeSignal(text);
    if (hello?.type !== 'hello') throw new ConnectionError('bad-peer', 'Expected a hello.');
    if (hello.version !== PROTOCOL_VERSION) {
      throw new ConnectionError(
        'protocol-mismatch',
        `The client speaks protocol ${hello.version} and the server ${PROTOCOL_VERSION}. Use the same version of tautline on both.`,
      );
    }
    if (hello.definition !== this.options.definition) {
      throw new ConnectionError(
        'definition-mismatch',
        "The client's game definition is not the server's. Reload the page, or rebuild both from the same definition.",
      );
    }
    return hello;
  }

  private clientFor(hello: Hello, nowMs: number): AcceptedClient {
    if (hello.token === undefined) return this.admit(hello, nowMs);
    const client = this.clients.get(hello.token);
    if (client) return client;
    const message = 'The server no longer has this connection. Join again.';
    throw this.farewells.get(hello.token) ?? new ConnectionError('timed-out', message);
  }

  private admit(hello: Hello, nowMs: number): AcceptedClient {
    if (this.clients.size >= this.maxConnections) throw serverFull();
    const { graceMs } = this;
    const { onError } = this.options;
    const connection = new Connection(nowMs, {
      graceMs,
      onError,
      gateMarginMs: GATE_MARGIN_MS.server,
    });
    const given = this.options.onConnection(connection, hello.room, nowMs);
    if (connection.closeReason) throw connection.closeReason;
    const room = typeof given === 'string' ? given : undefined;
    const token = this.platform.newToken();
    const client = new AcceptedClient(connection, { type: 'welcome', token, graceMs, room }, () =>
      this.platform.answerChannel(),
    );
    this.clients.set(token, client);
    connection.whenClosed((reason) => this.forget(token, reason));
    return client;
  }

  private forget(token: string, reason: ConnectionError): void {
    this.clients.delete(token);
    if (reason.code === 'closed' || reason.code === 'timed-out') return;
    this.farewells.set(token, reason);
    const [oldest] = this.farewells.keys();
    if (this.farewells.size > this.maxConnections) this.farewells.delete(oldest as string);
  }
}

export function refuse(socket: Socket, { code, message }: ConnectionError): void {
  socket.sendText(encodeSignal({ type: 'bye', code, message }));
  socket.close();
}

function shutDown(): ConnectionError {
  return new ConnectionError('server-closed', 'The server has shut down.');
}

function serverFull(): ConnectionError {
  return new ConnectionError('server-full', 'The server is full. Try again later.');
}
