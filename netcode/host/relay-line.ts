/** A host's own socket to the relay: it gets the room a code, and hears of each guest. */
import { type ConnectionError, messageOf } from '../../transport/errors.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import {
  errorOf,
  HANDSHAKE_MS,
  REDIAL_INTERVAL_MS,
  unreachable,
} from '../../transport/signaling/dialer.js';
import {
  checkSignal,
  decodeSignal,
  type Host,
  type Signal,
  sendSignal,
  type Ticket,
} from '../../transport/signaling/signals.js';

const PING_MS = 2000;

export interface LineListener {
  readonly players: number;
  onHosting(code: string, account: string | undefined): void;
  onGuest(ticket: Ticket): void;
  /** For good: no more guests can come. */
  onLost(error: ConnectionError): void;
}

export class RelayLine {
  private socket: Socket | undefined;
  private dialedAtMs = Number.NEGATIVE_INFINITY;
  /** When the question that the relay has yet to answer was asked. */
  private askedAtMs: number | undefined;
  private heardAtMs = 0;
  private toldPlayers = 1;
  private isOver = false;

  constructor(
    private readonly platform: Platform,
    private readonly url: string,
    private request: Host,
    private readonly listener: LineListener,
  ) {
    checkSignal(request);
  }

  /** The first call dials. */
  update(nowMs: number): void {
    const { players } = this.listener;
    if (this.isOver) return;
    if (!this.socket) {
      if (nowMs - this.dialedAtMs >= REDIAL_INTERVAL_MS) this.dial(nowMs);
    } else if (this.askedAtMs !== undefined) {
      if (nowMs - this.askedAtMs > HANDSHAKE_MS) this.drop(`no answer in ${HANDSHAKE_MS / 1000} s`);
    } else if (nowMs - this.heardAtMs > (players === this.toldPlayers ? PING_MS : 100)) {
      this.askedAtMs = nowMs;
      this.toldPlayers = players;
      sendSignal(this.socket, { type: 'ping', players });
    }
  }

  close(): void {
    this.isOver = true;
    sendSignal(this.socket, { type: 'bye', code: 'host-left', message: '' });
    this.socket?.close();
  }

  private dial(nowMs: number): void {
    this.dialedAtMs = this.askedAtMs = nowMs;
    try {
      const socket = this.platform.openSocket(this.url);
      this.socket = socket;
      socket.onOpen = () => sendSignal(socket, this.request);
      socket.onText = (text, atMs) => this.handle(decodeSignal(text), atMs);
      socket.onClose = (reason) => this.drop(reason);
    } catch (error) {
      this.drop(messageOf(error));
    }
  }

  private handle(signal: Signal | undefined, nowMs: number): void {
    this.heardAtMs = nowMs;
    this.askedAtMs = undefined;
    const isFirst = this.request.token === undefined;
    if (signal?.type === 'hosting') {
      this.request = { ...this.request, token: signal.token, credentials: undefined };
      if (isFirst) this.listener.onHosting(signal.room, signal.account);
    } else if (signal?.type === 'guest') {
      this.listener.onGuest(signal);
    } else if (signal?.type === 'bye' && signal.code === 'server-full' && !isFirst) {
      this.drop(signal.message);
    } else if (signal?.type !== 'ping') {
      this.lose(errorOf(signal, this.url));
    }
  }

  private drop(reason: string): void {
    this.socket?.close();
    this.socket = undefined;
    if (this.request.token === undefined) this.lose(unreachable(this.url, reason));
  }

  private lose(error: ConnectionError): void {
    this.close();
    this.listener.onLost(error);
  }
}
