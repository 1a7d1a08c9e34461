/** The ways into a hosted room: a stream through the relay for each guest, and a socket in memory for the host's own player. */
import type { Connection } from '../../transport/connection.js';
import { ConnectionError, shutDown } from '../../transport/errors.js';
import type { ClientEntrance } from '../../transport/handshake/accepted-client.js';
import { AcceptedClients } from '../../transport/handshake/accepted-clients.js';
import { PendingSockets } from '../../transport/handshake/pending-sockets.js';
import { pick } from '../../transport/handshake/shapes.js';
import {
  type Addresses,
  decodeSignal,
  refuse,
  sendSignal,
} from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import {
  type GuestArrival,
  MAX_HOSTED_PLAYERS,
  type OwnSeat,
} from '../protocol/signals/hosting.js';
import { JOIN_REQUEST, type JoinReply, type JoinRequest } from '../protocol/signals/join.js';
import type { Missing } from '../protocol/signals/missing.js';
import type { Applicant } from '../room/admission.js';

export interface OwnPlayer extends OwnSeat {
  readonly account: string | undefined;
}

export class RoomSockets {
  readonly clients: AcceptedClients;
  private readonly pending = new PendingSockets(4 * MAX_HOSTED_PLAYERS);
  private own: Socket | undefined;

  /** `admit` is given the digest by which the relay knows the seat. */
  constructor(
    private readonly platform: Platform,
    onError: (error: unknown) => void,
    private readonly admit: (connection: Connection, who: Applicant, digest: string) => JoinReply,
  ) {
    this.clients = new AcceptedClients(newToken, { onError });
  }

  get isIdle(): boolean {
    return this.clients.size + this.pending.size === 0;
  }

  acceptGuest(socket: Socket, { seat, iceServers = [] }: GuestArrival, nowMs: number): void {
    const { platform } = this;
    const entrance = {
      answerChannel: () =>
        platform.openChannel({ role: 'answer', kind: 'datachannel', iceServers }),
      offerRelayedChannel: () =>
        platform.openChannel({ role: 'offer', kind: 'relayed', iceServers }),
    };
    // The relay has put its own word for who the guest is in the request.
    this.accept(socket, entrance, nowMs, (connection, request, isResuming) => {
      const identity = { account: request.account };
      return this.admit(connection, { request, identity, isResuming }, seat);
    });
  }

  /** For this player it does what the relay does for guests: the room sees only the seat's digest. */
  acceptOwn(
    socket: Socket,
    { claim, digest, account }: OwnPlayer,
    addresses: readonly string[] | undefined,
    nowMs: number,
  ): void {
    const answerChannel = (): never => {
      throw new Error("A host's own player needs no DataChannel.");
    };
    this.own = socket;
    this.accept(socket, { addresses, answerChannel }, nowMs, (connection, asked, isResuming) => {
      const request = { ...asked, seat: asked.seat && digest };
      const reply = this.admit(connection, { request, identity: { account }, isResuming }, digest);
      return { ...reply, seat: claim };
    });
  }

  tellOwn(signal: Addresses | Missing): void {
    sendSignal<Addresses | Missing>(this.own, signal);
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
    admit: (connection: Connection, request: JoinRequest, isResuming: boolean) => JoinReply,
  ): void {
    this.pending.add(socket, nowMs, (text, atMs) => {
      this.pending.remove(socket);
      const hello = decodeSignal(text);
      const request = hello?.type === 'hello' && pick<JoinRequest>(JOIN_REQUEST, hello.request);
      if (!request) return refuse(socket, new ConnectionError('bad-peer', 'Expected a hello.'));
      this.clients.admit(socket, hello, entrance, atMs, (connection, handshake) => {
        handshake.reply = admit(connection, request, hello.token !== undefined);
      });
    });
  }
}
