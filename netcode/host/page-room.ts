/** A room that runs in this program, behind a relay, from when it is opened or taken over until it is handed on. */
import { UPDATE_INTERVAL_MS } from '../../transport/connect.js';
import type { Connection } from '../../transport/connection.js';
import { hostLeft, messageOf } from '../../transport/errors.js';
import { redirect, refuse } from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import { memorySockets } from '../../transport/links/memory.js';
import type { Game } from '../game/define-game.js';
import { JobQueue } from '../jobs/job-queue.js';
import { type Alarm, type RunningWorker, startWorker } from '../jobs/start-worker.js';
import type { CheckpointStore } from '../migration/checkpoint-schedule.js';
import { CheckpointError } from '../migration/format/encoding.js';
import { openCheckpoint } from '../migration/format/open.js';
import type { Changes } from '../migration/format/records.js';
import { MigratableRoom } from '../migration/migratable-room.js';
import { ConnectionError } from '../protocol/errors.js';
import {
  type Host,
  type Hosting,
  MAX_HOSTED_PLAYERS,
  type RoomStatus,
  type Ticket,
} from '../protocol/hosting.js';
import type { JoinReply } from '../protocol/join.js';
import { Accounts } from '../room/accounts.js';
import type { Applicant } from '../room/admission.js';
import { newTerms } from '../room/room-terms.js';
import type { Checkpoint } from '../room/saved-room.js';
import type { Seat } from '../room/seat.js';
import { type LineListener, RelayLine } from './relay-line.js';
import { RoomSockets } from './room-sockets.js';

/** With the way to the relay, a killed page loses under a second. */
const CHECKPOINT_MS = 500;
/** Chromium sends 128 KiB for a page that is going, and drops the rest. The room's own record needs some. */
const PARTING_BYTES = 96 * 1024;
const REFUSED_FOR_MS = 60_000;
/** A page that hears nobody for this long may have been replaced. */
const ALONE_MS = 2500;
/** A relay that has not named a successor by then, past any wait for a reload, is not going to answer. */
const SUCCESSION_MS = 10_000;

export interface PageRoomSetup {
  readonly platform: Platform;
  readonly alarm: Alarm | undefined;
  readonly game: Game;
  readonly url: string;
  readonly request: Host;
  /** When taking a room over: this page's own player in it. */
  readonly own?: { readonly seat: string | undefined; readonly account: string | undefined };
  readonly migrates: boolean;
  /** The page can be reloaded, and its player's seat is then held. */
  readonly mayReturn: boolean;
  onError(error: unknown): void;
}

export class PageRoom implements LineListener, CheckpointStore {
  readonly intervalMs = CHECKPOINT_MS;
  phase: 'starting' | 'open' | 'handed-on' | 'over' = 'starting';
  private readonly line: RelayLine;
  private readonly sockets: RoomSockets;
  private readonly running: RunningWorker;
  private readonly stopListening: (() => void) | undefined;
  /** Resolves once this page has no more rules to run. */
  private readonly done: Promise<void>;
  private finish!: () => void;
  private room: MigratableRoom | undefined;
  private account: string | undefined;
  /** The seats whose clients have said that they would not host. */
  private readonly unwilling = new WeakSet<Seat>();
  /** The own player's socket, while it waits for the room to open. */
  private waiting: [near: Socket, far: Socket] | undefined;
  private refusedUntilMs = Number.NEGATIVE_INFINITY;
  private overAtMs = Number.POSITIVE_INFINITY;

  constructor(private readonly setup: PageRoomSetup) {
    const { platform, url, request, alarm, onError } = setup;
    this.line = new RelayLine(platform, url, request, this);
    this.sockets = new RoomSockets(platform, onError, (...applying) => this.admit(...applying));
    this.running = startWorker({ onError, alarm });
    this.done = new Promise((resolve) => {
      this.finish = resolve;
    });
    this.stopListening = platform.whenLeaving?.((isCached) => this.leaveWithPage(isCached));
    const queue = new JobQueue(this.running.worker);
    queue.doEvery(UPDATE_INTERVAL_MS, (nowMs) => this.update(nowMs));
    queue.doTimer(0, (nowMs) => this.update(nowMs));
  }

  get status(): RoomStatus | undefined {
    if (!this.room) return undefined;
    const { playing, seatsTaken, terms, lifecycle } = this.room.authority;
    return {
      players: seatsTaken,
      seats: playing.map(({ token }) => token),
      reclaimable: playing.flatMap(({ token, isReclaimable }) => (isReclaimable ? token : [])),
      isLocked: terms.isLocked || lifecycle.closing !== undefined,
      published: terms.published,
    };
  }

  /** Even a page that is alone keeps its checkpoint current, as one that is going can send little. */
  get isWanted(): boolean {
    const isNeeded = ({ connection }: Seat): boolean =>
      this.setup.mayReturn || !connection?.isLocal;
    return this.line.isUp && this.standbys.some(isNeeded);
  }

  save(changes: Changes, onDone: (isKept: boolean) => void): void {
    this.line.save(changes, onDone);
  }

  /** The own player's way in. */
  openSocket(): Socket {
    this.waiting = memorySockets();
    const [near] = this.waiting;
    if (this.phase === 'open') queueMicrotask(() => this.letOwnIn());
    return near;
  }

  onHosting(hosting: Hosting, saved: Uint8Array): void {
    const { game, onError, own } = this.setup;
    this.account = hosting.account ?? own?.account;
    try {
      this.room = new MigratableRoom(game, {
        code: hosting.room,
        epoch: hosting.epoch,
        maxPlayers: hosting.maxPlayers,
        from: own ? this.checkpointIn(saved) : newTerms(game.schema, this.setup.request.options),
        graceMs: this.sockets.clients.graceMs,
        worker: this.running.worker,
        accounts: new Accounts(),
        newToken,
        seed: Math.random() * 2 ** 32,
        store: this,
        mayRun: (nowMs) => !this.isAlone(nowMs),
        onClosed: this.finish,
        onError,
        onOverload: () =>
          onError(new Error('This page cannot keep the tick rate, so game time has slowed.')),
      });
      this.room.start();
      this.phase = 'open';
      this.letOwnIn();
    } catch (error) {
      onError(new Error(`This page cannot take the room over. ${messageOf(error)}`));
      this.line.resign(0);
      this.onDeposed();
    }
  }

  onReadmitted(): void {
    this.room?.saveWholeNext();
  }

  onGuest(ticket: Ticket): void {
    if (this.phase === 'open') this.sockets.acceptGuest(this.line.url, ticket, this.nowMs);
  }

  onAddresses(addresses: readonly string[]): void {
    this.sockets.tellOwn(addresses);
  }

  onUnsaved(problem: string): void {
    this.refusedUntilMs = this.nowMs + REFUSED_FOR_MS;
    this.setup.onError(
      new Error(`The relay keeps no checkpoint, as ${problem}. The room will end with this page.`),
    );
  }

  /** Every player dials the relay again, this page's own too. */
  onDeposed(): void {
    if (this.waiting) redirect(this.waiting[1], this.line.url);
    this.stop();
  }

  onLost(error: ConnectionError): void {
    const { onError, own } = this.setup;
    if (this.room && this.phase === 'handed-on') {
      this.closeRoom(this.room);
    } else if (this.room) {
      if (!this.room.authority.lifecycle.closing)
        onError(new ConnectionError(error.code, `No more guests can join. ${error.message}`));
    } else if (own) {
      this.onDeposed();
    } else {
      if (this.waiting) refuse(this.waiting[1], error);
      this.stop();
    }
  }

  /** The own player has gone, and the page has time for the rules to finish. */
  leave(): Promise<void> {
    const { room } = this;
    if (this.phase === 'starting') this.resignAtOnce(0);
    if (this.phase === 'open' && room?.authority.isRunning) {
      this.endOwnConnection('closed');
      if (this.standbys.length > 0) room.handOver((changes) => this.handOn(room, changes));
      else this.closeRoom(room);
    }
    return this.done;
  }

  /** All is sent before this returns. */
  private leaveWithPage(isCached: boolean): void {
    const { room, setup } = this;
    if (!room) {
      this.resignAtOnce(setup.mayReturn ? setup.game.schema.settings.rejoinMs : 0);
    } else if (this.phase === 'open') {
      this.endOwnConnection(setup.mayReturn ? 'away' : 'closed');
      this.handOn(room, this.standbys.length > 0 ? room.handOverNow(PARTING_BYTES) : undefined);
    }
    if (this.phase === 'open') {
      this.running.worker.finish();
      this.sockets.close(hostLeft());
      this.line.close();
    }
    // A page with a socket open is kept out of the page cache.
    if (this.phase === 'open' || isCached) this.stop();
  }

  private get nowMs(): number {
    return this.running.worker.clock();
  }

  /** The seats whose pages could run the room next. This page's own is one, as it may be reloaded. */
  private get standbys(): Seat[] {
    const isPossible = this.setup.migrates && !this.line.isOver && this.nowMs > this.refusedUntilMs;
    const seats = isPossible ? (this.room?.authority.playing ?? []) : [];
    return seats.filter((seat) => !this.unwilling.has(seat));
  }

  private isAlone(nowMs: number): boolean {
    if (nowMs - this.line.heardAtMs < ALONE_MS) return false;
    const isGuest = (connection: Connection | undefined): boolean => connection?.isLocal === false;
    if (!this.standbys.some(({ connection }) => isGuest(connection))) return false;
    const guests = this.room?.connections.filter(isGuest) ?? [];
    return guests.every((connection) => connection.silentForMs(nowMs) >= ALONE_MS);
  }

  private admit(connection: Connection, applicant: Applicant): JoinReply {
    const { seat, reply } = (this.room as MigratableRoom).admit(connection, applicant);
    if (applicant.request.canHost) this.unwilling.delete(seat);
    else this.unwilling.add(seat);
    return reply;
  }

  private checkpointIn(saved: Uint8Array): Checkpoint {
    const checkpoint = openCheckpoint(this.setup.game.schema, saved);
    const seats = checkpoint.seats.filter(({ ending }) => !ending);
    if (
      seats.length <= MAX_HOSTED_PLAYERS &&
      seats.some(({ token }) => token === this.setup.own?.seat)
    )
      return checkpoint;
    throw new CheckpointError("The checkpoint is from before this page's player joined.");
  }

  private letOwnIn(): void {
    if (!this.waiting) return;
    const [near, far] = this.waiting;
    this.waiting = undefined;
    this.sockets.acceptOwn(far, this.account, this.line.siblings, this.nowMs);
    near.onOpen?.(this.nowMs);
  }

  private endOwnConnection(code: 'closed' | 'away'): void {
    const own = this.room?.connections.find(({ isLocal }) => isLocal);
    own?.abort(new ConnectionError(code, 'The host left.'));
  }

  /** The room stays here, stopped, until a successor has it: if none comes, its last rules run here. */
  private handOn(room: MigratableRoom, changes: Changes | undefined): void {
    const { authority } = room;
    if (this.phase !== 'open') return;
    const { standbys } = this;
    if (!changes || standbys.length === 0) {
      this.closeRoom(room);
      return;
    }
    const isAwaited = standbys.some((seat) => seat.hasClosedPage);
    const waitMs = isAwaited ? authority.schema.settings.rejoinMs : 0;
    this.phase = 'handed-on';
    this.overAtMs = this.nowMs + waitMs + SUCCESSION_MS;
    this.save(changes, () => {});
    this.line.resign(waitMs);
    // A player who leaves is not kept waiting for somebody else's reload.
    if (standbys.every((seat) => seat.hasClosedPage)) this.finish();
  }

  /** Guests get their last messages, and then the reason. */
  private closeRoom(room: MigratableRoom): void {
    const { lifecycle, seatsTaken, terms } = room.authority;
    this.phase = 'open';
    this.overAtMs = Number.POSITIVE_INFINITY;
    room.carryOn();
    const isEmpty = seatsTaken === 0 && terms.keepOpenMs === 0;
    lifecycle.close(isEmpty ? 'empty' : 'server-closed', hostLeft());
  }

  private resignAtOnce(waitMs: number): void {
    this.line.resign(waitMs);
    this.stop();
  }

  private update(nowMs: number): void {
    this.line.update(nowMs);
    this.sockets.update(nowMs);
    if (this.phase === 'open' && this.room?.authority.hasEnded && this.sockets.isIdle) {
      this.line.close();
      this.stop();
    } else if (nowMs >= this.overAtMs) {
      this.stop();
    }
  }

  private stop(): void {
    const { room, sockets } = this;
    this.phase = 'over';
    room?.abandon();
    for (const connection of room?.connections ?? [])
      sockets.clients.redirect(connection, this.line.url);
    sockets.close();
    this.line.stop();
    this.running.stop();
    this.stopListening?.();
    this.finish();
  }
}
