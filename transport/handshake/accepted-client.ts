/** A server's or a host's signaling with one admitted client, across all of its sockets. */

import type { Connection } from '../connection.js';
import { ConnectionError } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { Channel, IceServer, Socket } from '../links/link.js';
import { RateLimit } from '../rate-limit.js';
import { FIRST_PACKET_MS } from '../timing.js';
import { ChannelAnswerer, type Entrance } from './channel-answerer.js';
import { ChannelDialer } from './channel-dialer.js';
import { decodeSignal, type Signal, sendSignal, type Welcome } from './signals.js';

export interface ClientEntrance extends Entrance {
  /** Counts a client against its address, or throws. Returns the way to stop counting it. */
  reserve?(): () => void;
  readonly iceServers?: readonly IceServer[];
  /** Other processes to dial, should this one go. */
  readonly addresses?: readonly string[];
  /** On a host: its own end of the path through the relay. */
  offerRelayedChannel?(): Channel;
}

export class AcceptedClient {
  private farewell: Signal | undefined;
  private socket: Socket | undefined;
  private entrance: ClientEntrance | undefined;
  private relayed: ChannelDialer | undefined;
  private readonly answerer: ChannelAnswerer;
  private readonly signalRate = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);

  constructor(
    readonly connection: Connection,
    private readonly welcome: Welcome,
  ) {
    this.answerer = new ChannelAnswerer(this.signal, (channel, nowMs) =>
      connection.attach(channel, nowMs),
    );
    connection.whenClosed(({ code, message }) => {
      this.answerer.close();
      if (code !== 'away') this.signal(this.farewell ?? { type: 'bye', code, message });
    });
  }

  adopt(socket: Socket, entrance: ClientEntrance, nowMs: number): void {
    this.socket = socket;
    this.entrance = entrance;
    const { iceServers, addresses } = entrance;
    this.signal({ ...this.welcome, iceServers, addresses });
    socket.onText = (text, atMs) =>
      this.handle(this.signalRate.allows(atMs) ? decodeSignal(text) : undefined, entrance, atMs);
    this.connection.attach(socket, nowMs, () => {
      this.socket = undefined;
    });
    if (!entrance.offerRelayedChannel) return;
    const offer = (): Channel => this.entrance?.offerRelayedChannel?.() as Channel;
    this.relayed ??= new ChannelDialer(this.connection, 'relay', offer, this.signal);
    this.relayed.startOver();
  }

  update(nowMs: number): void {
    this.answerer.update(nowMs);
    this.relayed?.update(nowMs, this.socket !== undefined);
    this.connection.update(nowMs);
    const isMute = !this.connection.isLocal && !this.connection.hasHeard;
    if (isMute && this.connection.silentForMs(nowMs) > FIRST_PACKET_MS) {
      this.connection.abort(new ConnectionError('timed-out', 'No packet came. Join again.'));
    }
  }

  announce(addresses: readonly string[]): void {
    this.signal({ type: 'addresses', addresses });
  }

  /** The client is told to dial again, and not that its connection has ended. */
  redirect(url: string | undefined): void {
    this.farewell = { type: 'redirect', url };
    this.connection.abort(new ConnectionError('closed', 'The client was redirected.'));
  }

  private handle(signal: Signal | undefined, entrance: Entrance, nowMs: number): void {
    if (signal?.type === 'offer') this.answerer.acceptOffer(signal, entrance, nowMs);
    else if (signal?.type === 'candidate') this.answerer.acceptCandidate(signal, entrance);
    else if (signal?.type === 'answer' && this.relayed) this.relayed.acceptAnswer(signal);
    else if (signal?.type === 'bye')
      this.connection.abort(
        new ConnectionError(signal.code === 'away' ? 'away' : 'closed', 'The client left.'),
      );
    else
      this.connection.abort(
        new ConnectionError('bad-peer', 'The client sent a malformed signal, or too many.'),
      );
  }

  private readonly signal = (signal: Signal): void => sendSignal(this.socket, signal);
}
