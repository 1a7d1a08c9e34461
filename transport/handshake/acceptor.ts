/** The other side of the handshake: admits, refuses or resumes whoever is behind a socket. */
import { ConnectionError, expired, refusalFor, serverFull, shutDown } from '../errors.js';
import type { Socket } from '../links/link.js';
import type { ClientEntrance } from './accepted-client.js';
import { AcceptedClients, type ClientsOptions, type OnConnection } from './accepted-clients.js';
import { PendingSockets } from './pending-sockets.js';
import { checkOpening, decodeSignal, refuse } from './signals.js';

export const DEFAULT_MAX_CONNECTIONS = 2000;

export interface AcceptOptions extends ClientsOptions {
  /** Names what the bytes mean. A client with any other is refused. */
  readonly definition: string;
  /** The most clients at once, and apart from them the most unfinished handshakes. Default 2,000. */
  readonly maxConnections?: number;
  readonly onConnection: OnConnection;
}

export class Acceptor {
  private readonly clients: AcceptedClients;
  private readonly pending: PendingSockets;
  private readonly maxConnections: number;

  /** `newToken` gives a secret that cannot be guessed. */
  constructor(
    newToken: () => string,
    private readonly options: AcceptOptions,
  ) {
    this.maxConnections = options.maxConnections ?? DEFAULT_MAX_CONNECTIONS;
    this.pending = new PendingSockets(this.maxConnections);
    this.clients = new AcceptedClients(newToken, options);
  }

  get isIdle(): boolean {
    return this.clients.size === 0 && this.pending.size === 0;
  }

  /** Takes a new socket, and waits for its hello. */
  accept(socket: Socket, entrance: ClientEntrance, nowMs: number): void {
    this.pending.add(socket, nowMs, (text, atMs) => {
      this.pending.remove(socket);
      try {
        this.greet(socket, text, entrance, atMs);
      } catch (error) {
        refuse(socket, refusalFor(error, this.options.onError ?? console.error));
      }
    });
  }

  update(nowMs: number): void {
    this.pending.update(nowMs);
    this.clients.update(nowMs);
  }

  /** Ends every connection once its messages are delivered. Update until `isIdle`. */
  close(nowMs: number, reason: ConnectionError = shutDown()): void {
    this.pending.close(reason);
    this.clients.close(nowMs, reason);
  }

  /** Ends every connection at once. */
  abort(reason: ConnectionError = shutDown()): void {
    this.clients.abort(reason);
  }

  private greet(socket: Socket, text: string, entrance: ClientEntrance, nowMs: number): void {
    const hello = decodeSignal(text);
    if (hello?.type !== 'hello') throw new ConnectionError('bad-peer', 'Expected a hello.');
    checkOpening(hello, this.options.definition);
    this.clients.admit(socket, hello, entrance, nowMs, (connection, handshake) => {
      if (hello.token !== undefined) throw expired();
      if (this.clients.size >= this.maxConnections) throw serverFull();
      const release = entrance.reserve?.();
      if (release) connection.whenClosed(release);
      this.options.onConnection(connection, handshake, nowMs);
    });
  }
}
