/** A host's one socket to the relay: it gets the room a code, carries the guests, and saves checkpoints. */

import type { ConnectionError } from '../../transport/errors.js';
import { errorOf, mayPass, unreachable } from '../../transport/handshake/dialer.js';
import { Redialer } from '../../transport/handshake/redialer.js';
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
} from '../protocol/signals/hosting.js';
import { Multiplexer } from '../protocol/signals/multiplexer.js';
import { TAKE_OVER } from '../protocol/signals/timing.js';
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
  private readonly redialer: Redialer;
  private streams: Multiplexer | undefined;
  private isOver = false;
  private wasAdmitted = false;
  private hasResigned = false;
  private heardAtMs = 0;
  private isAwaitingAnswer = false;
  private pingedAtMs = 0;
  private checkedAtMs = 0;
  private told = '';
  private readonly frames = new FrameCollector();
  private readonly saving: ((isKept: boolean) => void)[] = [];

  constructor(
    platform: Platform,
    url: string,
    private request: Host,
    private readonly listener: LineListener,
  ) {
    assertShaped(HOST, request);
    this.redialer = new Redialer(
      platform,
      url,
      (socket) => this.greet(socket),
      (reason) => this.drop(reason),
    );
  }

  get url(): string {
    return this.redialer.addresses.current;
  }

  /** The first call dials. */
  update(nowMs: number): void {
    if (this.isOver || this.hasResigned) return;
    if (!this.streams) {
      this.redialer.dialIfDue(nowMs);
    } else if (this.isAwaitingAnswer) {
      this.redialer.failIfOverdue(nowMs, Math.max(this.heardAtMs, this.pingedAtMs));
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

  private greet(socket: Socket): void {
    const streams = new Multiplexer(socket);
    this.streams = streams;
    this.isAwaitingAnswer = true;
    this.told = '';
    socket.onOpen = (atMs) => {
      this.pingedAtMs = atMs;
      sendHostSignal(socket, { ...this.request, seats: this.listener.status?.seats });
    };
    streams.onHeard = (atMs) => {
      this.heardAtMs = atMs;
    };
    streams.onSignal = (text, atMs) =>
      this.handle(decodeSignal(text) ?? decodeHostSignal(text), streams, atMs);
    streams.checkpoints.onPacket = (frame) => {
      if (!this.frames.add(frame)) this.lose(errorOf(undefined, this.url));
    };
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
      this.redialer.redirect(signal.url, nowMs);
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
    this.redialer.addresses.learn(addresses);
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
