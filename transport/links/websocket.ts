/** A link over the standard WebSocket interface, which browsers and `ws` both offer. */
import { LIMITS } from '../limits.js';
import type { Socket } from './link.js';

const OPEN = 1;

interface SocketEvent {
  readonly type: string;
  readonly data?: unknown;
  /** Only `ws` says why it failed. */
  readonly message?: string;
}

export interface StandardWebSocket {
  binaryType: string;
  readonly readyState: number;
  readonly bufferedAmount: number;
  send(data: string | Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(
    type: 'open' | 'message' | 'error' | 'close',
    listener: (event: SocketEvent) => void,
  ): void;
}

export class WebSocketLink implements Socket {
  readonly kind = 'websocket';
  maxBufferedBytes: number = LIMITS.linkBufferBytes;
  onOpen?: Socket['onOpen'];
  onText?: Socket['onText'];
  onPacket?: Socket['onPacket'];
  onClose?: Socket['onClose'];
  #socket: StandardWebSocket | undefined;

  get bufferedBytes(): number | undefined {
    return this.#socket?.bufferedAmount;
  }

  attach(socket: StandardWebSocket): this {
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.addEventListener('open', () => this.onOpen?.(performance.now()));
    socket.addEventListener('message', ({ data }) => {
      if (typeof data === 'string') this.onText?.(data, performance.now());
      else this.onPacket?.(new Uint8Array(data as ArrayBuffer), performance.now());
    });
    socket.addEventListener('error', ({ message }) => this.end(message || 'the WebSocket failed'));
    socket.addEventListener('close', () => this.end('the WebSocket closed'));
    return this;
  }

  send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.#socket?.readyState !== OPEN) return;
    if (this.#socket.bufferedAmount > this.maxBufferedBytes) this.#socket.close();
    else this.#socket.send(data);
  }

  sendText(text: string): void {
    this.send(text);
  }

  close(): void {
    this.onOpen = this.onText = this.onPacket = this.onClose = undefined;
    this.#socket?.close();
  }

  end(reason: string): void {
    const { onClose } = this;
    this.close();
    onClose?.(reason, performance.now());
  }
}
