/** The relay's end of a host's one socket: its own signals, its checkpoints, and a stream for each guest. */
import { LIMITS } from '../../../transport/limits.js';
import type { Socket } from '../../../transport/links/link.js';
import type { Visitor } from '../../../transport/listener/ports.js';
import { networkOf } from '../../../transport/listener/visitors.js';
import { RateLimit } from '../../../transport/rate-limit.js';
import { sendFrames } from '../../migration/frames.js';
import {
  decodeHostSignal,
  type Hosting,
  type RoomStatus,
  sendHostSignal,
} from '../../protocol/signals/hosting.js';
import { Multiplexer } from '../../protocol/signals/multiplexer.js';
import type { HostedCheckpoint } from './checkpoint-store.js';
import type { Guest, Party } from './splice.js';

/** Frames of a checkpoint, and those that were on their way to a full room's guests when they all left. */
const FRAMES = { perSecond: 2 * LIMITS.packetsPerSecond, burst: 10 * LIMITS.packetsPerSecond };

export interface HostListener {
  onHeard(nowMs: number): void;
  onStatus(status: RoomStatus): void;
  /** Part of a checkpoint has come. */
  onSaving(): void;
  onResign(waitMs: number, nowMs: number): void;
  /** It has said so, or has broken the protocol. */
  onEnded(): void;
  onDisconnected(nowMs: number): void;
}

export class HostSocket {
  readonly socket: Socket;
  private readonly visitor: Visitor;
  private readonly streams: Multiplexer;
  private lastStream = 0;

  constructor(
    { socket, visitor }: Party,
    checkpoint: HostedCheckpoint,
    private readonly listener: HostListener,
  ) {
    const signalRate = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);
    const frameRate = new RateLimit(FRAMES.perSecond, FRAMES.burst);
    const streams = new Multiplexer(socket);
    this.socket = socket;
    this.visitor = visitor;
    this.streams = streams;
    checkpoint.begin(networkOf(visitor.address));

    socket.onClose = (_, nowMs) => listener.onDisconnected(nowMs);
    streams.onHeard = (nowMs) => listener.onHeard(nowMs);
    streams.onStray = (nowMs) => frameRate.allows(nowMs) || listener.onEnded();
    streams.onSignal = (text, nowMs) =>
      signalRate.allows(nowMs) ? this.hear(text, nowMs) : listener.onEnded();
    streams.checkpoints.onPacket = (frame, nowMs) => {
      if (!frameRate.allows(nowMs)) return listener.onEnded();
      listener.onSaving();
      checkpoint.addFrame(frame, nowMs);
    };
    streams.checkpoints.onText = (_, nowMs) => {
      if (!signalRate.allows(nowMs)) return listener.onEnded();
      sendHostSignal(socket, { type: 'saved', problem: checkpoint.finish(nowMs) });
    };
  }

  /** A successor is first sent the checkpoint. */
  admit(hosting: Hosting, checkpoint: Uint8Array<ArrayBuffer> | undefined): void {
    if (checkpoint) sendFrames(this.streams.checkpoints, checkpoint);
    this.streams.checkpoints.flush();
    sendHostSignal(this.socket, hosting);
  }

  openStream({ seat, visitor }: Guest): Party {
    const stream = ++this.lastStream;
    const { iceServers } = visitor;
    sendHostSignal(this.socket, { type: 'guest', stream, seat: seat.digest, iceServers });
    return { socket: this.streams.open(stream), visitor: this.visitor };
  }

  /** Nothing more that it sends is read. */
  ignore(): void {
    this.socket.onText = this.socket.onPacket = this.socket.onClose = undefined;
  }

  private hear(text: string, nowMs: number): void {
    const signal = decodeHostSignal(text);
    if (signal?.type === 'ping') {
      if (signal.status) this.listener.onStatus(signal.status);
      sendHostSignal(this.socket, { type: 'ping' });
    } else if (signal?.type === 'resign') {
      this.listener.onResign(signal.waitMs, nowMs);
    } else {
      this.listener.onEnded();
    }
  }
}
