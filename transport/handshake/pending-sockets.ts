/** Holds each new socket until its first signal has been dealt with, and for no longer than a limit. */
import { ConnectionError } from '../errors.js';
import type { Socket } from '../links/link.js';
import { decodeSignal, refuse, type Signal } from './signals.js';

/** Under the 5 s that a client waits, so that it hears why. */
const PATIENCE_MS = 4500;

export const serverFull = (): ConnectionError =>
  new ConnectionError('server-full', 'The server is full. Try again later.');

export class Lobby {
  /** When each came in, oldest first. */
  private readonly waiting = new Map<Socket, number>();

  constructor(private readonly capacity: number) {}

  get size(): number {
    return this.waiting.size;
  }

  /** `onSignal` runs once, and must see to it that the socket leaves. False if it is refused. */
  enter(
    socket: Socket,
    nowMs: number,
    onSignal: (signal: Signal | undefined, nowMs: number) => void,
  ): boolean {
    if (this.waiting.size >= this.capacity) {
      refuse(socket, serverFull());
      return false;
    }
    const putOut = (): void => {
      this.leave(socket);
      socket.close();
    };
    this.waiting.set(socket, nowMs);
    socket.onClose = socket.onPacket = putOut;
    socket.onText = (text, atMs) => {
      socket.onText = putOut;
      onSignal(decodeSignal(text), atMs);
    };
    return true;
  }

  /** False if it has gone meanwhile. */
  leave(socket: Socket): boolean {
    return this.waiting.delete(socket);
  }

  update(nowMs: number): void {
    for (const [socket, sinceMs] of this.waiting) {
      if (nowMs - sinceMs < PATIENCE_MS) break;
      this.leave(socket);
      refuse(socket, new ConnectionError('unreachable', 'The handshake took too long. Try again.'));
    }
  }

  close(reason: ConnectionError): void {
    for (const socket of this.waiting.keys()) refuse(socket, reason, true);
    this.waiting.clear();
  }
}
