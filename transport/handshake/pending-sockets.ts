/** Holds each new socket until its first signal has been dealt with, and for no longer than a limit. */

import { ConnectionError, serverFull } from '../errors.js';
import type { Socket } from '../links/link.js';
import { PENDING_SOCKET_MS } from '../timing.js';
import { refuse } from './signals.js';

export class PendingSockets {
  /** When each came in, oldest first. */
  private readonly waiting = new Map<Socket, number>();

  constructor(private readonly capacity: number) {}

  get size(): number {
    return this.waiting.size;
  }

  get dueMs(): number {
    const [oldestMs = Number.POSITIVE_INFINITY] = this.waiting.values();
    return oldestMs + PENDING_SOCKET_MS;
  }

  /** `onText` runs once, and must see to it that the socket is removed. False if it is refused. */
  add(socket: Socket, nowMs: number, onText: (text: string, nowMs: number) => void): boolean {
    if (this.waiting.size >= this.capacity) {
      refuse(socket, serverFull());
      return false;
    }
    const putOut = (): void => {
      this.remove(socket);
      socket.close();
    };
    this.waiting.set(socket, nowMs);
    socket.onClose = socket.onPacket = putOut;
    socket.onText = (text, atMs) => {
      socket.onText = putOut;
      onText(text, atMs);
    };
    return true;
  }

  /** False if it has gone meanwhile. */
  remove(socket: Socket): boolean {
    return this.waiting.delete(socket);
  }

  update(nowMs: number): void {
    for (const [socket, sinceMs] of this.waiting) {
      if (nowMs - sinceMs < PENDING_SOCKET_MS) break;
      this.remove(socket);
      refuse(socket, new ConnectionError('unreachable', 'The handshake took too long. Try again.'));
    }
  }

  close(reason: ConnectionError): void {
    for (const socket of this.waiting.keys()) refuse(socket, reason, true);
    this.waiting.clear();
  }
}
