/** The relay's side of a room that runs in a player's page. It alone says which page that is. */
import { DEFAULT_GRACE_MS } from '../../transport/connection.js';
import { ConnectionError, hostLeft } from '../../transport/errors.js';
import {
  decodeSignal,
  type Hello,
  type Host,
  redirect,
  refuse,
  type Signal,
  sendSignal,
} from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import { LIMITS } from '../../transport/limits.js';
import type { Socket } from '../../transport/links/link.js';
import { RateLimit } from '../../transport/rate-limit.js';
import { networkOf } from '../../transport/visitors.js';
import { sendFrames } from '../migration/frames.js';
import { Shelf, type ShelfSpace } from './checkpoint-store.js';
import { CUT_OFF_MS, type ListedRoom } from './directory.js';
import { GuestList, type Waiting } from './guest-list.js';
import { type Party, Splice, type SpliceOwner } from './splice.js';

/** A host that can reach the relay is back within a second, so a guest waits no longer for one. */
const RETURN_MS = 1500;
/** A host pings every 2 s. */
const OVERDUE_MS = 2500;
/** Under the 5 s that a guest waits, so that it hears why. */
const ATTACH_MS = 4000;
/** For a guest to answer when it is asked to host, and for one that can to turn up. */
const TAKE_OVER_MS = 2000;
/** A new host says nothing until it has the checkpoint, which takes a millisecond for this many bytes. */
const SLOW_BYTES_PER_MS = 500;
/** A host is told that it is heard, as its pings wait behind a long checkpoint. */
const FRAMES_PER_PING = 8;
/** Guests who resume hold two sockets for a moment. */
const SPLICES_PER_SEAT = 2;

export interface HostedRoomOwner {
  readonly forwardedBytesPerSecond: number;
  readonly shelfSpace: ShelfSpace;
  /** Which room each ticket is for. */
  readonly tickets: Map<string, HostedRoom>;
  onForwarded(bytes: number): void;
  onClosed(room: HostedRoom): void;
}

export class HostedRoom implements ListedRoom, SpliceOwner {
  readonly hosted = true;
  readonly definition: string;
  readonly maxPlayers: number;
  readonly forwardedBytesPerSecond: number;
  /** Only the present host has it. */
  hostToken: string;
  epoch: number;
  private readonly wantsListing: boolean;
  private readonly guestList: GuestList<HostedRoom>;
  private readonly shelf: Shelf;
  private reportedPlayers = 1;
  private control: Socket | undefined;
  /** Or when its socket closed. */
  private heardAtMs = 0;
  private isAnswering = true;
  /** While it has no host: whether a guest has been asked, and until when that or the search lasts. */
  private vacancy: { readonly isAsking: boolean; readonly untilMs: number } | undefined;
  /** Those who have been asked since a checkpoint last came. */
  private readonly asked = new Set<string>();
  private readonly signalRate = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);
  private readonly frameRate = new RateLimit(LIMITS.packetsPerSecond, 2 * LIMITS.packetsPerSecond);

  /** A request with a token is for a room that another process has let go of. */
  constructor(
    readonly code: string,
    { definition, isPublic, maxPlayers, token, epoch = 0, seats = [] }: Host,
    private readonly owner: HostedRoomOwner,
  ) {
    this.definition = definition;
    this.wantsListing = isPublic;
    this.maxPlayers = Math.min(LIMITS.hostedPlayers, maxPlayers);
    this.forwardedBytesPerSecond = owner.forwardedBytesPerSecond;
    this.hostToken = token ?? newToken();
    this.epoch = token === undefined ? 0 : epoch;
    this.shelf = new Shelf(owner.shelfSpace);
    this.guestList = new GuestList<HostedRoom>(this, owner.tickets);
    this.guestList.setSeats(seats);
  }

  get guests(): number {
    return this.guestList.size;
  }

  /** Guests on their way in count, or a crowd would all be sent to one seat. */
  get players(): number {
    return Math.min(this.maxPlayers, Math.max(this.reportedPlayers, 1 + this.guests));
  }

  get isPublic(): boolean {
    return this.wantsListing && this.isAnswering && this.control !== undefined;
  }

  knows(token: string): boolean {
    return this.guestList.knows(token);
  }

  /** The socket by which the host is told of guests. */
  adoptControl({ socket, visitor }: Party, account: string | undefined, nowMs: number): void {
    const { code, hostToken, epoch, maxPlayers, shelf } = this;
    const checkpoint = this.vacancy && shelf.whole;
    this.control?.close();
    this.control = socket;
    this.vacancy = undefined;
    this.heardAtMs = nowMs + (checkpoint?.length ?? 0) / SLOW_BYTES_PER_MS;
    shelf.begin(networkOf(visitor.address));
    if (checkpoint) sendFrames(socket, checkpoint);
    const terms = { epoch, maxPlayers, isPublic: this.wantsListing, doors: visitor.doors };
    sendSignal(socket, { type: 'hosting', room: code, token: hostToken, account, ...terms });
    for (const [ticket, { guest }] of this.guestList.waiting) this.announce(ticket, guest);

    let frames = 0;
    socket.onPacket = (frame, atMs) => {
      if (!this.frameRate.allows(atMs)) return this.close(hostLeft());
      this.heardAtMs = atMs;
      shelf.addFrame(frame, atMs);
      if (++frames % FRAMES_PER_PING === 0) sendSignal(socket, { type: 'ping', players: 0 });
    };
    socket.onText = (text, atMs) =>
      this.hear(this.signalRate.allows(atMs) ? decodeSignal(text) : undefined, atMs);
    socket.onClose = (_, atMs) => {
      this.control = undefined;
      this.heardAtMs = atMs;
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
    this.announce(this.guestList.addWaiting({ guest, hello, sinceMs: nowMs }), guest);
  }

  attach(ticket: string, host: Party, nowMs: number): void {
    const waiting = this.guestList.takeWaiting(ticket);
    if (!waiting) return;
    const { guest, hello } = waiting;
    // The guest's own socket has been counted, so this one cannot be had without limit.
    host.visitor.uncount();
    this.guestList.splices.add(new Splice(guest, host, hello.canHost ?? false, this, nowMs));
    sendSignal(host.socket, hello);
  }

  onWelcomed(token: string): void {
    this.guestList.addSeat(token);
  }

  onForwarded(bytes: number): void {
    this.owner.onForwarded(bytes);
  }

  onEnded(splice: Splice): void {
    this.guestList.splices.delete(splice);
  }

  update(nowMs: number): void {
    const { guestList, shelf } = this;
    const silentMs = nowMs - this.heardAtMs;
    for (const splice of guestList.splices) splice.update(nowMs);
    this.isAnswering = silentMs < OVERDUE_MS;
    // Guests on a direct path may be playing on with a host that only the relay has lost.
    const isMissed = (): boolean => [...guestList.waiting.values()].some(isCutOff);
    const isMissing = silentMs > (this.control ? OVERDUE_MS : RETURN_MS);
    if (this.vacancy) this.seekHost(this.vacancy, nowMs);
    else if (isMissing && !shelf.isEmpty && isMissed()) this.vacate(nowMs);
    else if (silentMs > DEFAULT_GRACE_MS) this.close(hostLeft());
    for (const [ticket, waiting] of guestList.waiting) {
      const refusal = this.refusalOf(waiting, nowMs);
      if (!refusal) continue;
      guestList.takeWaiting(ticket);
      refuse(waiting.guest.socket, refusal, true);
    }
  }

  /** Another process is to relay for this room. */
  sendOn(url: string | undefined): void {
    this.guestList.sendOn(url);
    if (this.control) redirect(this.control, url);
    this.end();
  }

  close(reason: ConnectionError): void {
    this.guestList.close(reason);
    if (this.control) refuse(this.control, reason, true);
    this.end();
  }

  private end(): void {
    this.shelf.clear();
    this.owner.onClosed(this);
  }

  private hear(signal: Signal | undefined, nowMs: number): void {
    this.heardAtMs = nowMs;
    if (signal?.type === 'ping') {
      this.reportedPlayers = signal.players;
      if (signal.seats) this.guestList.setSeats(signal.seats.slice(0, LIMITS.hostedPlayers));
      sendSignal(this.control, { type: 'ping', players: signal.players });
    } else if (signal?.type === 'checkpoint') {
      this.asked.clear();
      sendSignal(this.control, { type: 'saved', problem: this.shelf.finish(nowMs) });
    } else if (signal?.type === 'bye' && signal.code === 'host-left' && !this.shelf.isEmpty) {
      this.vacate(nowMs);
    } else {
      this.close(hostLeft());
    }
  }

  /** From here on, the last host's token and sockets lead nowhere. */
  private vacate(nowMs: number): void {
    sendSignal(this.control, { type: 'deposed' });
    this.control?.close();
    this.control = undefined;
    this.hostToken = newToken();
    this.epoch++;
    this.vacancy = { isAsking: false, untilMs: nowMs + TAKE_OVER_MS };
    this.seekHost(this.vacancy, nowMs);
    this.guestList.endSplices();
  }

  private seekHost({ isAsking, untilMs }: NonNullable<HostedRoom['vacancy']>, nowMs: number): void {
    if (isAsking) {
      if (nowMs >= untilMs) this.vacate(nowMs);
      return;
    }
    const heir = this.guestList.heirs.find(({ token }) => !this.asked.has(token));
    if (heir) {
      this.asked.add(heir.token);
      this.vacancy = { isAsking: true, untilMs: nowMs + TAKE_OVER_MS };
      sendSignal(heir.socket, { type: 'take-over', token: this.hostToken });
      heir.socket.close();
      this.guestList.renewTickets(heir.socket);
    } else if (nowMs >= untilMs) {
      this.close(hostLeft());
    }
  }

  private refusalOf(waiting: Waiting, nowMs: number): ConnectionError | undefined {
    const { sinceMs, hello } = waiting;
    if (nowMs - sinceMs >= ATTACH_MS) return noAnswer();
    if (this.control || this.vacancy) return undefined;
    if (this.shelf.isEmpty) {
      return nowMs - Math.max(sinceMs, this.heardAtMs) > RETURN_MS ? hostLeft() : undefined;
    }
    // It asks again in a second, and says whether it still hears the host.
    return hello.token !== undefined && !isCutOff(waiting) ? noAnswer() : undefined;
  }

  private announce(ticket: string, { visitor }: Party): void {
    sendSignal(this.control, { type: 'guest', ticket, iceServers: visitor.iceServers });
  }
}

function isCutOff({ hello: { token, silentMs = 0 } }: Waiting): boolean {
  return token !== undefined && silentMs >= CUT_OFF_MS;
}

function noAnswer(): ConnectionError {
  return new ConnectionError('unreachable', "The room's host does not answer. Try again.");
}
