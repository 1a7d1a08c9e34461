/** The relay's side of a room that runs in a player's page. */
import { DEFAULT_GRACE_MS } from '../../transport/connection.js';
import { ConnectionError, hostLeft } from '../../transport/errors.js';
import { LIMITS } from '../../transport/limits.js';
import type { Socket } from '../../transport/links/link.js';
import { RateLimit } from '../../transport/rate-limit.js';
import {
  decodeSignal,
  type Hello,
  type Host,
  refuse,
  sendSignal,
} from '../../transport/signaling/signals.js';
import { newToken } from '../../transport/signaling/token.js';
import type { ListedRoom } from './directory.js';
import { type Party, Splice, type SpliceOwner } from './splice.js';

/** A host that can reach the relay is back within a second, so a guest waits no longer for one. */
const RETURN_MS = 2000;
/** A host pings every 2 s. */
const OVERDUE_MS = 3500;
/** Under the 5 s that a guest waits, so that it hears why. */
const ATTACH_MS = 4000;
/** Guests who resume hold two sockets for a moment. */
const SPLICES_PER_SEAT = 2;
const MAX_TOKENS = 1000;

export interface HostedRoomOwner {
  readonly forwardedBytesPerSecond: number;
  /** Which room each ticket is for. */
  readonly tickets: Map<string, HostedRoom>;
  onForwarded(bytes: number): void;
  onClosed(room: HostedRoom): void;
}

export class HostedRoom implements ListedRoom, SpliceOwner {
  readonly hosted = true;
  readonly token = newToken();
  readonly definition: string;
  readonly maxPlayers: number;
  readonly forwardedBytesPerSecond: number;
  private readonly wantsListing: boolean;
  private reportedPlayers = 1;
  private control: Socket | undefined;
  /** Or when its socket closed. */
  private heardAtMs = 0;
  private isAnswering = true;
  private readonly waiting = new Map<string, { guest: Party; hello: Hello; sinceMs: number }>();
  private readonly splices = new Set<Splice>();
  /** What the host has given its guests to resume with. */
  private readonly guestTokens = new Set<string>();
  private readonly signalRate = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);

  constructor(
    readonly code: string,
    { definition, isPublic, maxPlayers }: Host,
    private readonly owner: HostedRoomOwner,
  ) {
    this.definition = definition;
    this.wantsListing = isPublic;
    this.maxPlayers = Math.min(LIMITS.hostedPlayers, maxPlayers);
    this.forwardedBytesPerSecond = owner.forwardedBytesPerSecond;
  }

  get guests(): number {
    return this.splices.size + this.waiting.size;
  }

  /** Guests on their way in count, or a crowd would all be sent to one seat. */
  get players(): number {
    return Math.min(this.maxPlayers, Math.max(this.reportedPlayers, 1 + this.guests));
  }

  get isPublic(): boolean {
    return this.wantsListing && this.isAnswering && this.control !== undefined;
  }

  knows(token: string): boolean {
    return this.guestTokens.has(token);
  }

  /** The socket by which the host is told of guests. */
  adoptControl(socket: Socket, account: string | undefined, nowMs: number): void {
    this.control?.close();
    this.control = socket;
    this.heardAtMs = nowMs;
    sendSignal(socket, { type: 'hosting', room: this.code, token: this.token, account });
    for (const [ticket, { guest }] of this.waiting) this.announce(ticket, guest);
    socket.onPacket = () => this.close(hostLeft());
    socket.onClose = (_, atMs) => {
      this.control = undefined;
      this.heardAtMs = atMs;
    };
    socket.onText = (text, atMs) => {
      const signal = this.signalRate.allows(atMs) ? decodeSignal(text) : undefined;
      if (signal?.type !== 'ping') {
        this.close(hostLeft());
        return;
      }
      this.reportedPlayers = signal.players;
      this.heardAtMs = atMs;
      sendSignal(socket, signal);
    };
  }

  /** Asks the host for a socket to splice this guest's to. `hello` is what the host will be shown. */
  invite(guest: Party, hello: Hello, nowMs: number): void {
    if (this.guests >= SPLICES_PER_SEAT * this.maxPlayers) {
      throw new ConnectionError(
        'server-full',
        'Too many are joining this room at once. Try again.',
      );
    }
    const ticket = newToken();
    this.waiting.set(ticket, { guest, hello, sinceMs: nowMs });
    this.owner.tickets.set(ticket, this);
    guest.socket.onClose =
      guest.socket.onText =
      guest.socket.onPacket =
        () => this.takeWaiting(ticket)?.guest.socket.close();
    this.announce(ticket, guest);
  }

  attach(ticket: string, host: Party, nowMs: number): void {
    const waiting = this.takeWaiting(ticket);
    if (!waiting) return;
    // The guest's own socket has been counted, so this one cannot be had without limit.
    host.visitor.uncount();
    this.splices.add(new Splice(waiting.guest, host, this, nowMs));
    sendSignal(host.socket, waiting.hello);
  }

  onWelcomed(token: string): void {
    const [oldest] = this.guestTokens.add(token);
    if (this.guestTokens.size > MAX_TOKENS) this.guestTokens.delete(oldest as string);
  }

  onForwarded(bytes: number): void {
    this.owner.onForwarded(bytes);
  }

  onEnded(splice: Splice): void {
    this.splices.delete(splice);
  }

  update(nowMs: number): void {
    for (const splice of this.splices) splice.update(nowMs);
    for (const [ticket, { guest, sinceMs }] of this.waiting) {
      const hasLeft = !this.control && nowMs - Math.max(sinceMs, this.heardAtMs) > RETURN_MS;
      if (!hasLeft && nowMs - sinceMs < ATTACH_MS) break;
      this.takeWaiting(ticket);
      refuse(guest.socket, hasLeft ? hostLeft() : noAnswer(), true);
    }
    this.isAnswering = nowMs - this.heardAtMs < OVERDUE_MS;
    if (nowMs - this.heardAtMs > DEFAULT_GRACE_MS) this.close(hostLeft());
  }

  close(reason: ConnectionError): void {
    for (const [ticket, { guest }] of this.waiting) {
      this.takeWaiting(ticket);
      refuse(guest.socket, reason, true);
    }
    for (const splice of this.splices) splice.end(reason);
    if (this.control) refuse(this.control, reason, true);
    this.owner.onClosed(this);
  }

  private announce(ticket: string, { visitor }: Party): void {
    sendSignal(this.control, { type: 'guest', ticket, iceServers: visitor.iceServers });
  }

  private takeWaiting(ticket: string): { guest: Party; hello: Hello } | undefined {
    const waiting = this.waiting.get(ticket);
    this.waiting.delete(ticket);
    this.owner.tickets.delete(ticket);
    return waiting;
  }
}

function noAnswer(): ConnectionError {
  return new ConnectionError('unreachable', "The room's host does not answer. Try again.");
}
