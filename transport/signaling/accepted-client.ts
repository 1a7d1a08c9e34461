/** The server's signaling with one admitted client, across all of its sockets. */
import type { Connection } from '../connection.js';
import { ConnectionError } from '../errors.js';
import type { Channel, Socket } from '../links/link.js';
import { RateLimit } from '../rate-limit.js';
import { rebuildDescription, type UdpAddress } from './sdp.js';
import {
  type Description,
  decodeSignal,
  encodeSignal,
  type Signal,
  type Welcome,
} from './signals.js';

/** Each offer costs a peer connection. An honest client makes one every few seconds at most. */
const OFFERS_PER_SECOND = 1;
const OFFER_BURST = 5;
const OPENING_MS = 15_000;

export class AcceptedClient {
  private socket: Socket | undefined;
  private opening: { channel: Channel; sinceMs: number } | undefined;
  private readonly offerRate = new RateLimit(OFFERS_PER_SECOND, OFFER_BURST);

  constructor(
    readonly connection: Connection,
    private readonly welcome: Welcome,
    private readonly answerChannel: () => Channel,
  ) {
    connection.whenClosed(({ code, message }) => {
      this.abandonOpening();
      this.signal({ type: 'bye', code, message });
    });
  }

  /** `candidate` is where a client that came by this socket can reach the UDP port. */
  adopt(socket: Socket, candidate: UdpAddress, nowMs: number): void {
    this.socket = socket;
    this.signal(this.welcome);
    socket.onText = (text, atMs) => this.handle(decodeSignal(text), candidate, atMs);
    this.connection.attach(socket, nowMs);
  }

  update(nowMs: number): void {
    if (this.opening && nowMs - this.opening.sinceMs > OPENING_MS) this.abandonOpening();
    this.connection.update(nowMs);
  }

  private handle(signal: Signal | undefined, candidate: UdpAddress, nowMs: number): void {
    if (signal?.type === 'offer') {
      if (this.offerRate.allows(nowMs)) this.answer(signal, candidate, nowMs);
    } else if (signal?.type === 'bye') {
      this.connection.abort(new ConnectionError('closed', 'The client left.'));
    } else {
      this.connection.abort(new ConnectionError('bad-peer', 'The client sent a malformed signal.'));
    }
  }

  private answer({ attempt, sdp }: Description, candidate: UdpAddress, nowMs: number): void {
    const offer = rebuildDescription(sdp);
    if (!offer) return;
    this.abandonOpening();
    const channel = this.answerChannel();
    this.opening = { channel, sinceMs: nowMs };
    channel.onDescription = (own) => {
      const answer = rebuildDescription(own, candidate);
      if (answer) this.signal({ type: 'answer', attempt, sdp: answer });
    };
    channel.onOpen = (atMs) => {
      this.opening = undefined;
      this.connection.attach(channel, atMs);
    };
    channel.acceptDescription(offer);
  }

  private abandonOpening(): void {
    this.opening?.channel.close();
    this.opening = undefined;
  }

  private signal(signal: Signal): void {
    this.socket?.sendText(encodeSignal(signal));
  }
}
