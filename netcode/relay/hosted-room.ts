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

/** A host that is alive dials again within a second of losing its socket. */
const RETURN_MS = 2000;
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
  readonly isPublic: boolean;
  readonly maxPlayers: number;
  readonly forwardedBytesPerSecond: number;
  /** As the host last reported. */
  players = 1;
  private control: Socket | undefined;
  private givesUpAtMs = 0;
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
    this.isPublic = isPublic;
    this.maxPlayers = Math.min(LIMITS.hostedPlayers, maxPlayers);
    this.forwardedBytesPerSecond = owner.forwardedBytesPerSecond;
  }

  get guests(): number {
    return this.splices.size + this.waiting.size;
  }

  knows(token: string): boolean {
    return this.guestTokens.has(token);
  }

  /** The socket by which the host is told of guests. */
  adoptControl(socket: Socket, nowMs: number): void {
    this.control?.close();
    this.control = socket;
    this.givesUpAtMs = nowMs + DEFAULT_GRACE_MS;
    sendSignal(socket, { type: 'hosting', room: this.code, token: this.token });
    socket.onPacket = () => this.close(hostLeft());
    socket.onClose = (_, atMs) => {
      this.control = undefined;
      this.givesUpAtMs = atMs + RETURN_MS;
    };
    socket.onText = (text, atMs) => {
      const signal = this.signalRate.allows(atMs) ? decodeSignal(text) : undefined;
      if (signal?.type !== 'ping') {
        this.close(hostLeft());
        return;
      }
      this.players = Math.min(this.maxPlayers, signal.players);
      this.givesUpAtMs = atMs + DEFAULT_GRACE_MS;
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
    sendSignal(this.control, { type: 'guest', ticket, iceServers: guest.visitor.iceServers });
  }

  attach(ticket: string, host: Party, nowMs: number): void {
    const waiting = this.takeWaiting(ticket);
    if (!waiting) return;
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
      if (nowMs - sinceMs < ATTACH_MS) break;
      this.takeWaiting(ticket);
      refuse(
        guest.socket,
        new ConnectionError('unreachable', "The room's host does not answer. Try again."),
      );
    }
    if (nowMs > this.givesUpAtMs) this.close(hostLeft());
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

  private takeWaiting(ticket: string): { guest: Party; hello: Hello } | undefined {
    const waiting = this.waiting.get(ticket);
    this.waiting.delete(ticket);
    this.owner.tickets.delete(ticket);
    return waiting;
  }
}
