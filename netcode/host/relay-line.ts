/** A host's own socket to the relay: it gets the room a code, hears of each guest, and saves checkpoints. */
import { type ConnectionError, messageOf } from '../../transport/errors.js';
import { AddressList, IN_CIRCLES } from '../../transport/handshake/address-list.js';
import {
  errorOf,
  HANDSHAKE_MS,
  mayPass,
  REDIAL_INTERVAL_MS,
  unreachable,
} from '../../transport/handshake/dialer.js';
import { assertShaped } from '../../transport/handshake/shapes.js';
import { decodeSignal, type Signal, sendSignal } from '../../transport/handshake/signals.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import { FrameCollector, sendFrames } from '../migration/frames.js';
import {
  decodeHostSignal,
  HOST,
  type Host,
  type Hosting,
  type HostSignal,
  MAX_HOSTED_CHECKPOINT_BYTES,
  type RoomStatus,
  sendHostSignal,
  type Ticket,
} from '../protocol/hosting.js';

const PING_MS = 2000;
const NEWS_MS = 100;

export interface LineListener {
  /** Undefined until there is a room. */
  readonly status: RoomStatus | undefined;
  /** Once. The checkpoint is empty for a new room. */
  onHosting(hosting: Hosting, checkpoint: Uint8Array): void;
  /** On a new socket, perhaps by a relay that has no checkpoint. */
  onReadmitted(): void;
  onGuest(ticket: Ticket): void;
  onAddresses(addresses: readonly string[]): void;
  /** Why the relay does not keep a checkpoint. */
  onUnsaved(problem: string): void;
  /** For good: another page hosts the room now. */
  onDeposed(): void;
  /** For good: no more guests can come. */
  onLost(error: ConnectionError): void;
}

export class RelayLine {
  heardAtMs = 0;
  isOver = false;
  /** The relay's other processes. */
  siblings: readonly string[] | undefined;
  private readonly addresses: AddressList;
  private socket: Socket | undefined;
  private isAdmitted = false;
  private wasAdmitted = false;
  private hasResigned = false;
  private dialedAtMs = Number.NEGATIVE_INFINITY;
  /** When the question that the relay has yet to answer was asked. */
  private askedAtMs: number | undefined;
  private pingedAtMs = 0;
  private checkedAtMs = 0;
  private told = '';
  private readonly frames = new FrameCollector();
  private readonly saving: ((isKept: boolean) => void)[] = [];

  constructor(
    private readonly platform: Platform,
    url: string,
    private request: Host,
    private readonly listener: LineListener,
  ) {
    assertShaped(HOST, request);
    this.addresses = new AddressList(url);
  }

  get url(): string {
    return this.addresses.current;
  }

  get isUp(): boolean {
    return this.isAdmitted;
  }

  /** The first call dials. */
  update(nowMs: number): void {
    if (this.isOver || this.hasResigned) return;
    if (!this.socket) {
      if (nowMs - this.dialedAtMs >= REDIAL_INTERVAL_MS) this.dial(nowMs);
    } else if (this.askedAtMs !== undefined) {
      if (nowMs - this.askedAtMs > HANDSHAKE_MS) this.drop(`no answer in ${HANDSHAKE_MS / 1000} s`);
    } else if (nowMs - this.checkedAtMs > NEWS_MS) {
      this.ping(nowMs);
    }
  }

  save(checkpoint: Uint8Array<ArrayBuffer>, onDone: (isKept: boolean) => void): void {
    if (!this.socket || !this.isAdmitted) {
      onDone(false);
      return;
    }
    // Of one that is far too large, the relay needs only enough to refuse it and drop the last.
    sendFrames(this.socket, checkpoint.subarray(0, MAX_HOSTED_CHECKPOINT_BYTES + 1));
    this.saving.push(onDone);
  }

  /** The relay looks for another host, for at least `waitMs`, and says how that has ended. */
  resign(waitMs: number): void {
    // It chooses among the seats that it has been told of.
    if (this.isAdmitted)
      sendHostSignal(this.socket, { type: 'ping', status: this.listener.status });
    sendHostSignal(this.socket, { type: 'resign', waitMs: Math.ceil(waitMs) });
    this.hasResigned = true;
  }

  stop(): void {
    this.isOver = true;
    this.hangUp();
  }

  /** The relay closes the room. */
  close(): void {
    sendSignal(this.socket, { type: 'bye', code: 'closed', message: '' });
    this.stop();
  }

  private ping(nowMs: number): void {
    const { status } = this.listener;
    const news = JSON.stringify(status);
    this.checkedAtMs = nowMs;
    if (news === this.told && nowMs - this.pingedAtMs <= PING_MS) return;
    sendHostSignal(this.socket, { type: 'ping', status: news === this.told ? undefined : status });
    this.askedAtMs = this.pingedAtMs = nowMs;
    this.told = news;
  }

  private dial(nowMs: number): void {
    this.dialedAtMs = this.askedAtMs = nowMs;
    this.told = '';
    try {
      const socket = this.platform.openSocket(this.addresses.next());
      this.socket = socket;
      socket.onOpen = () =>
        sendHostSignal(socket, { ...this.request, status: this.listener.status });
      socket.onText = (text, atMs) =>
        this.handle(decodeSignal(text) ?? decodeHostSignal(text), atMs);
      socket.onPacket = (frame, atMs) => {
        this.askedAtMs = atMs;
        if (!this.frames.add(frame)) this.lose(errorOf(undefined, this.url));
      };
      socket.onClose = (reason) => {
        this.dialedAtMs -= this.addresses.skippedShare * REDIAL_INTERVAL_MS;
        this.drop(reason);
      };
    } catch (error) {
      this.drop(messageOf(error));
    }
  }

  private handle(signal: Signal | HostSignal | undefined, nowMs: number): void {
    if (signal?.type === 'bye' && mayPass(signal) && this.wasAdmitted) {
      this.drop(signal.message);
      return;
    }
    if (signal?.type === 'addresses') {
      this.learn(signal.addresses);
      return;
    }
    this.heardAtMs = nowMs;
    // The end of a checkpoint is only half of the answer to a take-over.
    this.askedAtMs = signal?.type === 'checkpoint' ? nowMs : undefined;
    if (signal?.type === 'hosting') {
      this.onAdmitted(signal);
    } else if (signal?.type === 'guest') {
      this.listener.onGuest(signal);
    } else if (signal?.type === 'saved') {
      if (signal.problem) this.listener.onUnsaved(signal.problem);
      this.saving.shift()?.(!signal.problem);
    } else if (signal?.type === 'redirect') {
      this.request = { ...this.request, isRedirected: true };
      this.hangUp();
      if (this.addresses.redirect(signal.url)) this.dial(nowMs);
      else this.drop(IN_CIRCLES);
    } else if (signal?.type === 'deposed') {
      this.stop();
      this.listener.onDeposed();
    } else if (signal?.type !== 'ping' && signal?.type !== 'checkpoint') {
      this.lose(errorOf(signal?.type === 'bye' ? signal : undefined, this.url));
    }
  }

  private onAdmitted(hosting: Hosting): void {
    const { token, room, epoch, maxPlayers, isPublic, options, addresses } = hosting;
    const isFirst = !this.wasAdmitted;
    this.request = {
      ...this.request,
      token,
      room,
      epoch,
      maxPlayers,
      isPublic,
      options,
      credentials: undefined,
    };
    this.isAdmitted = this.wasAdmitted = true;
    this.learn(addresses);
    const checkpoint = this.frames.take();
    if (isFirst) this.listener.onHosting(hosting, checkpoint);
    else this.listener.onReadmitted();
    // The last host waits to hear that the room runs here.
    if (!this.isOver) this.ping(this.heardAtMs);
  }

  private learn(addresses: readonly string[] = []): void {
    this.siblings = addresses;
    this.addresses.learn(addresses);
    this.listener.onAddresses(addresses);
  }

  private hangUp(): void {
    this.socket?.close();
    this.socket = undefined;
    this.isAdmitted = false;
    this.frames.take();
    for (const onDone of this.saving.splice(0)) onDone(false);
  }

  private drop(reason: string): void {
    this.hangUp();
    if (!this.wasAdmitted) this.lose(unreachable(this.url, reason));
    else if (this.hasResigned) this.listener.onDeposed();
  }

  private lose(error: ConnectionError): void {
    this.resign(0);
    this.stop();
    this.listener.onLost(error);
  }
}
