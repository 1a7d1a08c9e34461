/** A hosted room's guests at the relay: those who wait for a host that answers, and those spliced to one. */
import type { ConnectionError } from '../../../transport/errors.js';
import { redirect, refuse } from '../../../transport/handshake/signals.js';
import type { Guest, Splice } from './splice.js';

export class GuestList {
  /** Oldest first. */
  readonly waiting = new Set<Guest>();
  readonly splices = new Set<Splice>();

  get size(): number {
    return this.splices.size + this.waiting.size;
  }

  /** The longest here first. */
  get all(): Guest[] {
    return [...Array.from(this.splices, ({ guest }) => guest), ...this.waiting];
  }

  /** A guest who resumes has two sockets for a moment. */
  get people(): number {
    return new Set(this.all.map(({ seat }) => seat.digest)).size;
  }

  addWaiting(guest: Guest): void {
    const { socket } = guest;
    this.waiting.add(guest);
    socket.onClose =
      socket.onText =
      socket.onPacket =
        () => {
          this.waiting.delete(guest);
          socket.close();
        };
  }

  refuseWaiting(guest: Guest, reason: ConnectionError): void {
    this.waiting.delete(guest);
    refuse(guest.socket, reason, true);
  }

  /** Their guests dial again at once. */
  endSplices(url?: string): void {
    for (const splice of this.splices) {
      redirect(splice.guest.socket, url);
      splice.end();
    }
  }

  sendOn(url: string | undefined): void {
    for (const { socket } of this.waiting) redirect(socket, url);
    this.waiting.clear();
    this.endSplices(url);
  }

  close(reason: ConnectionError): void {
    for (const guest of this.waiting) this.refuseWaiting(guest, reason);
    for (const splice of this.splices) splice.end(reason);
  }
}
