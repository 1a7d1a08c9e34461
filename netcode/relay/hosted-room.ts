/** The relay's side of a room that runs in a player's page. It alone says which page that is. */
import { DEFAULT_GRACE_MS } from '../../transport/connection.js';
import { ConnectionError, hostLeft } from '../../transport/errors.js';
import { redirect, refuse, sendSignal } from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import { LIMITS } from '../../transport/limits.js';
import type { Socket } from '../../transport/links/link.js';
import { RateLimit } from '../../transport/rate-limit.js';
import { networkOf } from '../../transport/visitors.js';
import type { Values } from '../game/record-type.js';
import { sendFrames } from '../migration/frames.js';
import {
  decodeHostSignal,
  type Host,
  type HostSignal,
  MAX_HOSTED_PLAYERS,
  type RoomStatus,
  sendHostSignal,
} from '../protocol/hosting.js';
import type { JoinRequest } from '../protocol/join.js';
import { type CheckpointSpace, HostedCheckpoint } from './checkpoint-store.js';
import type { ListedRoom } from './directory.js';
import { GuestList, type Waiting } from './guest-list.js';
import { GuestSeats } from './guest-seats.js';
import { isCutOff, type Join } from './routing.js';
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
  readonly checkpointSpace: CheckpointSpace;
  /** Which room each ticket is for. */
  readonly tickets: Map<string, HostedRoom>;
  onForwarded(bytes: number): void;
  onChanged(room: HostedRoom): void;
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
  readonly options: Values;
  published: Values = {};
  isLocked = false;
  private readonly wantsListing: boolean;
  private readonly guestList: GuestList<HostedRoom>;
  private readonly guestSeats = new GuestSeats();
  private readonly checkpoint: HostedCheckpoint;
  private reportedPlayers = 1;
  private control: Socket | undefined;
  /** A host that has resigned, until another runs the room. It can still close the room if none does. */
  private predecessor: Socket | undefined;
  /** Or when its socket closed. */
  private heardAtMs = 0;
  private isAnswering = true;
  /** While it has no host: the seat that is being asked, if any, and until when that or the search lasts. */
  private vacancy: { readonly asking?: string; readonly untilMs: number } | undefined;
  /** The last host has asked that a page which is reloading be waited for until then. */
  private heldUntilMs = Number.NEGATIVE_INFINITY;
  /** The seats that have been asked since a host last began a checkpoint. */
  private readonly asked = new Set<string>();
  private readonly signalRate = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);
  private readonly frameRate = new RateLimit(LIMITS.packetsPerSecond, 2 * LIMITS.packetsPerSecond);

  /** A request with a token is for a room that another process has let go of. */
  constructor(
    readonly code: string,
    { definition, isPublic, maxPlayers, token, options = {}, epoch = 0, status }: Host,
    private readonly owner: HostedRoomOwner,
  ) {
    this.definition = definition;
    this.wantsListing = isPublic;
    this.maxPlayers = Math.min(MAX_HOSTED_PLAYERS, maxPlayers);
    this.forwardedBytesPerSecond = owner.forwardedBytesPerSecond;
    this.hostToken = token ?? newToken();
    this.epoch = token === undefined ? 0 : epoch;
    this.checkpoint = new HostedCheckpoint(owner.checkpointSpace);
    this.guestList = new GuestList<HostedRoom>(this, owner.tickets);
    this.options = options;
    if (status) this.takeStatus(status);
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

  get key(): string {
    return this.hostToken;
  }

  get seats(): readonly string[] {
    return this.guestSeats.seated;
  }

  get reclaimableBy(): string[] {
    return this.guestSeats.reclaimableBy;
  }

  knows(seat: string): boolean {
    return this.guestSeats.knows(seat);
  }

  /** The socket by which the host is told of guests. */
  adoptControl({ socket, visitor }: Party, account: string | undefined, nowMs: number): void {
    const { code, hostToken, epoch, maxPlayers, options, checkpoint } = this;
    const whole = this.vacancy && checkpoint.whole;
    this.control?.close();
    this.control = socket;
    this.vacancy = undefined;
    this.heardAtMs = nowMs + (whole?.length ?? 0) / SLOW_BYTES_PER_MS;
    checkpoint.begin(networkOf(visitor.address));
    if (whole) sendFrames(socket, whole);
    const terms = { epoch, maxPlayers, options, isPublic: this.wantsListing };
    const { addresses } = visitor;
    const place = { room: code, token: hostToken, account, addresses };
    sendHostSignal(socket, { type: 'hosting', ...place, ...terms });
    for (const [ticket, { guest }] of this.guestList.waiting) this.tellOfGuest(ticket, guest);

    let frames = 0;
    socket.onPacket = (frame, atMs) => {
      if (!this.frameRate.allows(atMs)) return this.close(hostLeft());
      this.heardAtMs = atMs;
      // Not at the checkpoint's end, which a page that is going may never get to send.
      this.asked.clear();
      checkpoint.addFrame(frame, atMs);
      if (++frames % FRAMES_PER_PING === 0) sendHostSignal(socket, { type: 'ping' });
    };
    socket.onText = (text, atMs) =>
      this.hear(this.signalRate.allows(atMs) ? decodeHostSignal(text) : undefined, atMs);
    socket.onClose = (_, atMs) => {
      this.control = undefined;
      this.heardAtMs = atMs;
    };
  }

  /** Asks the host for a socket to splice this guest's to. `hello` is what the host will be shown. */
  invite(guest: Party, hello: Join, nowMs: number): void {
    if (this.guests >= SPLICES_PER_SEAT * this.maxPlayers) {
      throw new ConnectionError(
        'server-full',
        'Too many are joining this room at once. Try again.',
      );
    }
    const { request, token } = hello;
    if (request.seat !== undefined) {
      this.guestSeats.remember(request.seat, { canHost: request.canHost ?? false });
      if (token === undefined && nowMs < this.heldUntilMs) this.askAgain(request.seat, nowMs);
    }
    this.tellOfGuest(this.guestList.addWaiting({ guest, hello, sinceMs: nowMs }), guest);
  }

  attach(ticket: string, host: Party, nowMs: number): void {
    const waiting = this.guestList.takeWaiting(ticket);
    if (!waiting) return;
    const { guest, hello } = waiting;
    // The guest's own socket has been counted, so this one cannot be had without limit.
    host.visitor.uncount();
    this.guestList.splices.add(new Splice(guest, host, hello.request, this, nowMs));
    sendSignal(host.socket, hello);
  }

  onWelcomed(seat: string, { account, canHost = false }: JoinRequest): void {
    this.guestSeats.remember(seat, { account, canHost });
  }

  onForwarded(bytes: number): void {
    this.owner.onForwarded(bytes);
  }

  onEnded(splice: Splice): void {
    this.guestList.splices.delete(splice);
  }

  update(nowMs: number): void {
    const { guestList } = this;
    const silentMs = nowMs - this.heardAtMs;
    for (const splice of guestList.splices) splice.update(nowMs);
    this.isAnswering = silentMs < OVERDUE_MS;
    // Guests on a direct path may be playing on with a host that only the relay has lost.
    const isMissed = (): boolean =>
      [...guestList.waiting.values()].some(({ hello }) => isCutOff(hello));
    const isMissing = silentMs > (this.control ? OVERDUE_MS : RETURN_MS);
    if (this.vacancy) this.seekHost(this.vacancy, nowMs);
    else if (isMissing && this.canMigrate && isMissed()) this.vacate(nowMs);
    else if (silentMs > DEFAULT_GRACE_MS) this.close(hostLeft());
    for (const [ticket, waiting] of guestList.waiting) {
      const refusal = this.refusalOf(waiting, nowMs);
      if (!refusal) continue;
      guestList.takeWaiting(ticket);
      refuse(waiting.guest.socket, refusal, true);
    }
  }

  announce(addresses: readonly string[]): void {
    sendSignal(this.control, { type: 'addresses', addresses });
    for (const { guest } of this.guestList.splices)
      sendSignal(guest.socket, { type: 'addresses', addresses });
  }

  /** Another process is to relay for this room. */
  sendOn(url: string | undefined): void {
    this.guestList.sendOn(url);
    if (this.control) redirect(this.control, url);
    this.end();
  }

  close(reason: ConnectionError): void {
    this.guestList.close(reason);
    for (const host of [this.control, this.predecessor]) if (host) refuse(host, reason, true);
    this.end();
  }

  private end(): void {
    this.dismissPredecessor();
    this.checkpoint.clear();
    this.owner.onClosed(this);
  }

  private get canMigrate(): boolean {
    return !this.checkpoint.isEmpty && this.guestSeats.hasStandby;
  }

  private hear(signal: HostSignal | undefined, nowMs: number): void {
    this.heardAtMs = nowMs;
    if (signal?.type === 'ping') {
      if (signal.status) {
        this.takeStatus(signal.status);
        this.dismissPredecessor();
      }
      sendHostSignal(this.control, { type: 'ping' });
    } else if (signal?.type === 'checkpoint') {
      sendHostSignal(this.control, { type: 'saved', problem: this.checkpoint.finish(nowMs) });
    } else if (signal?.type === 'resign' && !this.checkpoint.isEmpty) {
      // Guests wait no longer than their grace.
      this.heldUntilMs = nowMs + Math.min(signal.waitMs, DEFAULT_GRACE_MS);
      if (!this.predecessor) this.keepAsPredecessor();
      this.vacate(nowMs);
    } else {
      this.close(hostLeft());
    }
  }

  private takeStatus({ players, seats, reclaimable, isLocked, published }: RoomStatus): void {
    const describe = (): string => `${this.reportedPlayers} ${this.isLocked} ${this.reclaimableBy}`;
    const before = describe();
    this.reportedPlayers = players;
    this.isLocked = isLocked;
    this.published = published;
    const few = (tokens: readonly string[]): string[] => tokens.slice(0, MAX_HOSTED_PLAYERS);
    this.guestSeats.report(few(seats), few(reclaimable));
    if (describe() !== before) this.owner.onChanged(this);
  }

  private keepAsPredecessor(): void {
    const socket = this.control as Socket;
    socket.onText = socket.onPacket = socket.onClose = undefined;
    this.predecessor = socket;
    this.control = undefined;
  }

  private dismissPredecessor(): void {
    sendHostSignal(this.predecessor, { type: 'deposed' });
    this.predecessor?.close();
    this.predecessor = undefined;
  }

  /** From here on, the last host's token and sockets lead nowhere. */
  private vacate(nowMs: number): void {
    sendHostSignal(this.control, { type: 'deposed' });
    this.control?.close();
    this.control = undefined;
    this.hostToken = newToken();
    this.epoch++;
    this.vacancy = { untilMs: Math.max(nowMs + TAKE_OVER_MS, this.heldUntilMs) };
    this.seekHost(this.vacancy, nowMs);
    this.guestList.endSplices();
  }

  private seekHost({ asking, untilMs }: NonNullable<HostedRoom['vacancy']>, nowMs: number): void {
    if (asking !== undefined) {
      if (nowMs >= untilMs) this.vacate(nowMs);
      return;
    }
    const next = this.guestList.willing.find(
      ({ seat }) => this.seats.includes(seat) && !this.asked.has(seat),
    );
    if (next) {
      const { seat, account, socket } = next;
      this.asked.add(seat);
      this.vacancy = { asking: seat, untilMs: nowMs + TAKE_OVER_MS };
      sendHostSignal(socket, { type: 'take-over', token: this.hostToken, account });
      socket.close();
      this.guestList.renewTickets(socket);
    } else if (nowMs >= untilMs) {
      this.close(hostLeft());
    }
  }

  /** The seat has a new page, so one that was asked before it will never answer. */
  private askAgain(seat: string, nowMs: number): void {
    this.asked.delete(seat);
    if (this.vacancy?.asking === seat) this.vacancy = { asking: seat, untilMs: nowMs };
  }

  private refusalOf({ sinceMs, hello }: Waiting, nowMs: number): ConnectionError | undefined {
    if (nowMs - sinceMs >= ATTACH_MS) return noAnswer();
    if (this.control || this.vacancy) return undefined;
    if (!this.canMigrate) {
      return nowMs - Math.max(sinceMs, this.heardAtMs) > RETURN_MS ? hostLeft() : undefined;
    }
    // It asks again in a second, and says whether it still hears the host.
    return hello.token !== undefined && !isCutOff(hello) ? noAnswer() : undefined;
  }

  private tellOfGuest(ticket: string, { visitor }: Party): void {
    sendHostSignal(this.control, { type: 'guest', ticket, iceServers: visitor.iceServers });
  }
}

function noAnswer(): ConnectionError {
  return new ConnectionError('unreachable', "The room's host does not answer. Try again.");
}
