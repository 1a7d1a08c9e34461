/** A host's one socket to the relay: it gets the room a code, carries the guests, and saves checkpoints. */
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
import {
  type Bye,
  decodeSignal,
  type Signal,
  sendSignal,
} from '../../transport/handshake/signals.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import { FrameCollector, sendFrames } from '../migration/frames.js';
import {
  decodeHostSignal,
  type GuestArrival,
  HOST,
  type Host,
  type Hosting,
  type HostSignal,
  MAX_HOSTED_CHECKPOINT_BYTES,
  type RoomStatus,
  sendHostSignal,
  TAKE_OVER,
} from '../protocol/signals/hosting.js';
import { Multiplexer } from '../protocol/signals/multiplexer.js';
import type { Lease } from './quorum.js';

const NEWS_MS = 100;

export interface LineListener {
  /** Undefined until there is a room. */
  readonly status: RoomStatus | undefined;
  /** Once. The checkpoint is empty for a new room. */
  onHosting(hosting: Hosting, checkpoint: Uint8Array): void;
  /** On a new socket, perhaps by a relay that has no checkpoint. */
  onReadmitted(): void;
  onGuest(socket: Socket, arrival: GuestArrival): void;
  onAddresses(addresses: readonly string[]): void;
  /** Why the relay does not keep a checkpoint. */
  onUnsaved(problem: string): void;
  /** The relay has shut down, and is dialed until it is back. */
  onShutDown(error: ConnectionError): void;
  /** For good: another page hosts the room now, or may. */
  onDeposed(): void;
  /** For good: no more guests can come. */
  onLost(error: ConnectionError): void;
}

export class RelayLine implements Lease {
  confirmedAtMs = Number.NEGATIVE_INFINITY;
  voterLists: Lease['voterLists'] = [];
  /** False while the relay is known to have nothing of the room, so that no guest can be given it. */
  mayHaveRoom = true;
  isUp = false;
  /** The relay's other processes. */
  siblings: readonly string[] | undefined;
  private readonly addresses: AddressList;
  private streams: Multiplexer | undefined;
  private isOver = false;
  private wasAdmitted = false;
  private hasResigned = false;
  private dialedAtMs = Number.NEGATIVE_INFINITY;
  private heardAtMs = 0;
  private isAwaitingAnswer = false;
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

  /** The first call dials. */
  update(nowMs: number): void {
    if (this.isOver || this.hasResigned) return;
    if (!this.streams) {
      if (nowMs - this.dialedAtMs >= REDIAL_INTERVAL_MS) this.dial(nowMs);
    } else if (this.isAwaitingAnswer) {
      const waitedMs = nowMs - Math.max(this.heardAtMs, this.pingedAtMs, this.dialedAtMs);
      if (waitedMs > HANDSHAKE_MS) this.drop(`no answer in ${HANDSHAKE_MS / 1000} s`);
    } else if (nowMs - this.checkedAtMs > NEWS_MS) {
      this.ping(nowMs);
    }
  }

  save(checkpoint: Uint8Array<ArrayBuffer>, onDone: (isKept: boolean) => void): void {
    if (!this.streams || !this.isUp) {
      onDone(false);
      return;
    }
    // Of one that is far too large, the relay needs only enough to refuse it and drop the last.
    sendFrames(this.streams.checkpoints, checkpoint.subarray(0, MAX_HOSTED_CHECKPOINT_BYTES + 1));
    this.saving.push(onDone);
  }

  /** The relay looks for another host, for at least `waitMs`, and says how that has ended. */
  resign(waitMs: number): void {
    const socket = this.streams?.socket;
    // It chooses among the seats that it has been told of.
    if (this.isUp) sendHostSignal(socket, { type: 'ping', status: this.listener.status });
    this.streams?.checkpoints.flush();
    sendHostSignal(socket, { type: 'resign', waitMs: Math.ceil(waitMs) });
    this.hasResigned = true;
  }

  stop(): void {
    this.isOver = true;
    this.mayHaveRoom = false;
    this.voterLists = [];
    this.hangUp();
  }

  /** The relay closes the room. */
  close(): void {
    sendSignal(this.streams?.socket, { type: 'bye', code: 'closed', message: '' });
    this.stop();
  }

  private ping(nowMs: number): void {
    const { status } = this.listener;
    const news = JSON.stringify(status);
    const isNews = news !== this.told;
    this.checkedAtMs = nowMs;
    if (!isNews && nowMs - this.pingedAtMs < TAKE_OVER.pingMs) return;
    sendHostSignal(this.streams?.socket, { type: 'ping', status: isNews ? status : undefined });
    if (isNews) this.voterLists = [...this.voterLists, status?.voters ?? []];
    this.isAwaitingAnswer = true;
    this.pingedAtMs = nowMs;
    this.told = news;
  }

  private dial(nowMs: number): void {
    this.dialedAtMs = nowMs;
    this.isAwaitingAnswer = true;
    this.told = '';
    try {
      const socket = this.platform.openSocket(this.addresses.next());
      const streams = new Multiplexer(socket);
      this.streams = streams;
      socket.onOpen = (atMs) => {
        this.pingedAtMs = atMs;
        sendHostSignal(socket, { ...this.request, seats: this.listener.status?.seats });
      };
      socket.onClose = (reason) => {
        this.dialedAtMs -= this.addresses.skippedShare * REDIAL_INTERVAL_MS;
        this.drop(reason);
      };
      streams.onHeard = (atMs) => {
        this.heardAtMs = atMs;
      };
      streams.onSignal = (text, atMs) =>
        this.handle(decodeSignal(text) ?? decodeHostSignal(text), streams, atMs);
      streams.checkpoints.onPacket = (frame) => {
        if (!this.frames.add(frame)) this.lose(errorOf(undefined, this.url));
      };
    } catch (error) {
      this.drop(messageOf(error));
    }
  }

  private handle(signal: Signal | HostSignal | undefined, from: Multiplexer, nowMs: number): void {
    if (signal?.type === 'ping') {
      this.isAwaitingAnswer = false;
      this.confirmedAtMs = this.pingedAtMs;
      this.voterLists = this.voterLists.slice(-1);
    } else if (signal?.type === 'hosting') {
      this.onAdmitted(signal, nowMs);
    } else if (signal?.type === 'guest') {
      this.listener.onGuest(from.open(signal.stream), signal);
    } else if (signal?.type === 'saved') {
      if (signal.problem) this.listener.onUnsaved(signal.problem);
      this.saving.shift()?.(!signal.problem);
    } else if (signal?.type === 'addresses') {
      this.learn(signal.addresses);
    } else if (signal?.type === 'redirect' && !this.hasResigned) {
      this.request = { ...this.request, isRedirected: true };
      this.hangUp();
      if (this.addresses.redirect(signal.url)) this.dial(nowMs);
      else this.drop(IN_CIRCLES);
    } else if (signal?.type === 'deposed' || signal?.type === 'redirect') {
      this.stop();
      this.listener.onDeposed();
    } else if (signal?.type === 'bye') {
      this.onBye(signal);
    } else {
      this.lose(errorOf(undefined, this.url));
    }
  }

  private onBye(bye: Bye): void {
    const isShutdown = bye.code === 'server-closed';
    if (!this.wasAdmitted || this.hasResigned || !(isShutdown || mayPass(bye))) {
      this.lose(errorOf(bye, this.url));
      return;
    }
    const wasUp = this.isUp;
    this.drop(bye.message);
    if (!(isShutdown && wasUp)) return;
    this.mayHaveRoom = false;
    this.voterLists = [];
    this.listener.onShutDown(errorOf(bye, this.url));
  }

  private onAdmitted(hosting: Hosting, nowMs: number): void {
    const { token, room, epoch, maxPlayers, isPublic, options, addresses } = hosting;
    const isFirst = !this.wasAdmitted;
    this.request = { ...this.request, token, room, epoch, maxPlayers, isPublic, options };
    this.isUp = this.wasAdmitted = this.mayHaveRoom = true;
    this.confirmedAtMs = this.pingedAtMs;
    this.learn(addresses);
    const checkpoint = this.frames.take();
    if (isFirst) this.listener.onHosting(hosting, checkpoint);
    else this.listener.onReadmitted();
    // The last host waits to hear that the room runs here.
    if (!this.isOver) this.ping(nowMs);
  }

  private learn(addresses: readonly string[] = []): void {
    this.siblings = addresses;
    this.addresses.learn(addresses);
    this.listener.onAddresses(addresses);
  }

  private hangUp(): void {
    const { streams } = this;
    this.streams = undefined;
    this.isUp = false;
    streams?.close();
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
