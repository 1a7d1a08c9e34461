/**
 * Carries numbered streams on the one socket between a host and its relay, since a browser opens
 * sockets to one server one at a time. Stream 0 is for checkpoints, and each other for one guest.
 *
 *   binary   id:32, and a packet or part of a checkpoint
 *   text     `7 {…}` is a signal on stream 7, `7+` acks 8 KiB of it, and `7.` closes it
 *            `{…}` is a signal between the host and the relay themselves
 */
import { LIMITS } from '../../../transport/limits.js';
import type { Socket } from '../../../transport/links/link.js';

const ID_BYTES = 4;
const ACK_BYTES = 8 * 1024;
/** What one stream may have on its way, and so put in front of the others. */
const GUEST_WINDOW_BYTES = 64 * 1024;
const CHECKPOINT_WINDOW_BYTES = 128 * 1024;
/** Only a whole checkpoint that cannot wait comes near this. */
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;

type Frame = string | Uint8Array<ArrayBuffer>;

const encoder = new TextEncoder();
const sizeOf = (frame: string | Uint8Array): number =>
  (typeof frame === 'string' ? encoder.encode(frame) : frame).length;

export class Multiplexer {
  onSignal?: (text: string, nowMs: number) => void;
  /** Before each frame takes effect. */
  onHeard?: (nowMs: number) => void;
  /** A frame for no open stream, or an ack of what was not sent. A few are usual after a close. */
  onStray?: (nowMs: number) => void;
  readonly checkpoints: CheckpointStream;
  readonly streams = new Map<number, Stream>();
  heardAtMs = 0;

  /** Its owner keeps the socket's `onClose`, and calls `close`. */
  constructor(readonly socket: Socket) {
    this.checkpoints = new CheckpointStream(this, 0);
    socket.maxBufferedBytes = MAX_BUFFERED_BYTES;
    socket.onText = (text, nowMs) => {
      const [head, id, mark] = /^(\d{1,10})([ +.])/.exec(text) ?? [];
      this.hear(nowMs);
      if (head === undefined) return this.onSignal?.(text, nowMs);
      const stream = this.streams.get(Number(id));
      if (stream && mark === ' ') stream.receive(text, head.length, nowMs);
      else if (stream && mark === '.') stream.onEnded('the other end closed it', nowMs);
      else if (!stream?.takeAck()) this.onStray?.(nowMs);
    };
    socket.onPacket = (frame, nowMs) => {
      const view = new DataView(frame.buffer, frame.byteOffset);
      const stream = this.streams.get(frame.length < ID_BYTES ? -1 : view.getUint32(0));
      this.hear(nowMs);
      if (stream) stream.receive(frame, ID_BYTES, nowMs);
      else this.onStray?.(nowMs);
    };
  }

  /** Both ends open a stream, with the same number. */
  open(id: number): Socket {
    return new Stream(this, id);
  }

  close(): void {
    this.socket.close();
    for (const stream of this.streams.values())
      stream.onEnded("the host's socket closed", this.heardAtMs);
  }

  private hear(nowMs: number): void {
    this.heardAtMs = nowMs;
    this.onHeard?.(nowMs);
  }
}

/** Past its window it drops packets, as any link may. */
class Stream implements Socket {
  readonly kind = 'websocket';
  onText?: Socket['onText'];
  onPacket?: Socket['onPacket'];
  onClose?: Socket['onClose'];
  protected unackedBytes = 0;
  private owedBytes = 0;

  constructor(
    protected readonly shared: Multiplexer,
    private readonly id: number,
  ) {
    shared.streams.set(id, this);
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    if (this.hasRoom(1)) this.write(this.framed(packet));
  }

  /** A signal cannot be dropped, and one that is too large would end the socket for everyone. */
  sendText(text: string): void {
    const frame = this.framed(text);
    if (sizeOf(frame) <= LIMITS.frameBytes && this.hasRoom(2)) {
      this.write(frame);
      return;
    }
    const { onClose } = this;
    this.close();
    onClose?.('its signals were too large or too many', this.shared.heardAtMs);
  }

  close(): void {
    this.onText = this.onPacket = this.onClose = undefined;
    if (this.shared.streams.delete(this.id)) this.shared.socket.sendText(`${this.id}.`);
  }

  receive(frame: string | Uint8Array, headLength: number, nowMs: number): void {
    for (this.owedBytes += sizeOf(frame); this.owedBytes >= ACK_BYTES; this.owedBytes -= ACK_BYTES)
      this.shared.socket.sendText(`${this.id}+`);
    if (typeof frame === 'string') this.onText?.(frame.slice(headLength), nowMs);
    else this.onPacket?.(frame.subarray(headLength), nowMs);
  }

  takeAck(): boolean {
    if (this.unackedBytes < ACK_BYTES) return false;
    this.unackedBytes -= ACK_BYTES;
    return true;
  }

  onEnded(reason: string, nowMs: number): void {
    const { onClose } = this;
    this.shared.streams.delete(this.id);
    this.close();
    onClose?.(reason, nowMs);
  }

  /** Acks are only the other end's word, so what really waits in the socket counts too. */
  private hasRoom(windows: number): boolean {
    const { bufferedBytes = 0 } = this.shared.socket;
    return (
      this.unackedBytes < windows * GUEST_WINDOW_BYTES &&
      bufferedBytes < windows * LIMITS.linkBufferBytes
    );
  }

  protected framed(content: Frame): Frame {
    if (typeof content === 'string') return `${this.id} ${content}`;
    const frame = new Uint8Array(ID_BYTES + content.length);
    new DataView(frame.buffer).setUint32(0, this.id);
    frame.set(content, ID_BYTES);
    return frame;
  }

  protected write(frame: Frame): void {
    const { socket, streams } = this.shared;
    if (!streams.has(this.id)) return;
    this.unackedBytes += sizeOf(frame);
    if (typeof frame === 'string') socket.sendText(frame);
    else socket.send(frame);
  }
}

/** Past its window it queues while there are guests, so that their packets pass between the parts of a large checkpoint. */
class CheckpointStream extends Stream {
  private readonly queue: Frame[] = [];

  override send(bytes: Uint8Array<ArrayBuffer>): void {
    for (let start = 0; start < bytes.length; start += ACK_BYTES)
      this.queue.push(this.framed(bytes.subarray(start, start + ACK_BYTES)));
    this.writeUpTo(CHECKPOINT_WINDOW_BYTES);
  }

  override sendText(text: string): void {
    this.queue.push(this.framed(text));
    this.writeUpTo(CHECKPOINT_WINDOW_BYTES);
  }

  override takeAck(): boolean {
    const isTaken = super.takeAck();
    this.writeUpTo(CHECKPOINT_WINDOW_BYTES);
    return isTaken;
  }

  /** For when nothing else matters until it is through. */
  flush(): void {
    this.writeUpTo(Number.POSITIVE_INFINITY);
  }

  private writeUpTo(windowBytes: number): void {
    const isAlone = this.shared.streams.size === 1;
    while (this.queue.length > 0 && (isAlone || this.unackedBytes < windowBytes))
      this.write(this.queue.shift() as Frame);
  }
}
