/** A hosted room's guests at the relay: those who wait for the host's socket, and those spliced to one. */
import type { ConnectionError } from '../../transport/errors.js';
import { redirect, refuse } from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import type { Socket } from '../../transport/links/link.js';
import type { Join } from './routing.js';
import type { Party, Splice } from './splice.js';

export interface Waiting {
  readonly guest: Party;
  /** What the host will be shown. */
  readonly hello: Join;
  readonly sinceMs: number;
}

export interface Candidate {
  readonly seat: string;
  readonly account: string | undefined;
  readonly socket: Socket;
}

export class GuestList<Room> {
  /** By ticket, oldest first. */
  readonly waiting = new Map<string, Waiting>();
  readonly splices = new Set<Splice>();

  /** `tickets` says which room each of a process's tickets is for. */
  constructor(
    private readonly room: Room,
    private readonly tickets: Map<string, Room>,
  ) {}

  get size(): number {
    return this.splices.size + this.waiting.size;
  }

  /** Those who would host, the longest here first. */
  get willing(): Candidate[] {
    const waiting = Array.from(this.waiting.values(), ({ guest, hello }) => ({
      guest,
      request: hello.request,
      seat: hello.request.seat,
    }));
    return [...this.splices, ...waiting].flatMap(({ request, seat, guest }) =>
      request.canHost && seat ? { seat, account: request.account, socket: guest.socket } : [],
    );
  }

  /** Returns the ticket. */
  addWaiting(waiting: Waiting): string {
    const ticket = newToken();
    const { socket } = waiting.guest;
    this.waiting.set(ticket, waiting);
    this.tickets.set(ticket, this.room);
    socket.onClose =
      socket.onText =
      socket.onPacket =
        () => this.takeWaiting(ticket)?.guest.socket.close();
    return ticket;
  }

  takeWaiting(ticket: string): Waiting | undefined {
    const waiting = this.waiting.get(ticket);
    this.waiting.delete(ticket);
    this.tickets.delete(ticket);
    return waiting;
  }

  /** Tickets that the last host was told of must not let it in again. */
  renewTickets(except: Socket): void {
    for (const ticket of [...this.waiting.keys()]) {
      const waiting = this.takeWaiting(ticket) as Waiting;
      if (waiting.guest.socket !== except) this.addWaiting(waiting);
    }
  }

  endSplices(url?: string): void {
    for (const splice of this.splices) {
      redirect(splice.guest.socket, url);
      splice.end();
    }
  }

  sendOn(url: string | undefined): void {
    for (const [ticket, { guest }] of this.waiting) {
      this.takeWaiting(ticket);
      redirect(guest.socket, url);
    }
    this.endSplices(url);
  }

  close(reason: ConnectionError): void {
    for (const [ticket, { guest }] of this.waiting) {
      this.takeWaiting(ticket);
      refuse(guest.socket, reason, true);
    }
    for (const splice of this.splices) splice.end(reason);
  }
}
