/** The ways into a hosted room: a socket to the relay for each guest, and one in memory for the host's own player. */
import type { Connection } from '../../transport/connection.js';
import { ConnectionError, shutDown } from '../../transport/errors.js';
import type { ClientEntrance } from '../../transport/handshake/accepted-client.js';
import { AcceptedClients } from '../../transport/handshake/accepted-clients.js';
import { PendingSockets } from '../../transport/handshake/pending-sockets.js';
import { pick } from '../../transport/handshake/shapes.js';
import { decodeSignal, refuse, sendSignal } from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import { MAX_HOSTED_PLAYERS, sendHostSignal, type Ticket } from '../protocol/hosting.js';
import { JOIN_REQUEST, type JoinReply, type JoinRequest } from '../protocol/join.js';
import type { Applicant } from '../room/admission.js';

export class RoomSockets {
  readonly clients: AcceptedClients;
  private readonly pending = new PendingSockets(4 * MAX_HOSTED_PLAYERS);
  private own: Socket | undefined;

  constructor(
    private readonly platform: Platform,
    onError: (error: unknown) => void,
    private readonly admit: (connection: Connection, applicant: Applicant) => JoinReply,
  ) {
    this.clients = new AcceptedClients(newToken, { onError });
  }

  get isIdle(): boolean {
    return this.clients.size + this.pending.size === 0;
  }

  acceptGuest(url: string, { ticket, iceServers = [] }: Ticket, nowMs: number): void {
    const { platform } = this;
    const socket = platform.openSocket(url);
    socket.onOpen = () => sendHostSignal(socket, { type: 'attach', ticket });
    const entrance = {
      answerChannel: () =>
        platform.openChannel({ role: 'answer', kind: 'datachannel', iceServers }),
      offerRelayedChannel: () =>
        platform.openChannel({ role: 'offer', kind: 'relayed', iceServers }),
    };
    // The relay has put its own word for who the guest is in the request.
    this.accept(socket, entrance, nowMs, ({ account }) => account);
  }

  acceptOwn(
    socket: Socket,
    account: string | undefined,
    addresses: readonly string[] | undefined,
    nowMs: number,
  ): void {
    const answerChannel = (): never => {
      throw new Error("A host's own player needs no DataChannel.");
    };
    this.own = socket;
    this.accept(socket, { addresses, answerChannel }, nowMs, () => account);
  }

  /** The own player dials the relay itself, should another page take the room. */
  tellOwn(addresses: readonly string[]): void {
    sendSignal(this.own, { type: 'addresses', addresses });
  }

  update(nowMs: number): void {
    this.pending.update(nowMs);
    this.clients.update(nowMs);
  }

  /** Ends at once whatever is left. */
  close(reason: ConnectionError = shutDown()): void {
    this.pending.close(reason);
    this.clients.abort(reason);
  }

  private accept(
    socket: Socket,
    entrance: ClientEntrance,
    nowMs: number,
    accountIn: (request: JoinRequest) => string | undefined,
  ): void {
    this.pending.add(socket, nowMs, (text, atMs) => {
      this.pending.remove(socket);
      const hello = decodeSignal(text);
      const request = hello?.type === 'hello' && pick<JoinRequest>(JOIN_REQUEST, hello.request);
      if (!request) return refuse(socket, new ConnectionError('bad-peer', 'Expected a hello.'));
      const identity = { account: accountIn(request) };
      const isResuming = hello.token !== undefined;
      this.clients.admit(socket, hello, entrance, atMs, (connection, handshake) => {
        handshake.reply = this.admit(connection, { request, identity, isResuming });
      });
    });
  }
}
