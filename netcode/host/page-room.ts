/** A room that runs in this program, behind a relay, from when it is opened or taken over until it is handed on. */
import { UPDATE_INTERVAL_MS } from '../../transport/connect.js';
import { ConnectionError, hostLeft, messageOf } from '../../transport/errors.js';
import type { AcceptedClient } from '../../transport/handshake/accepted-client.js';
import { Acceptor, RoomName } from '../../transport/handshake/acceptor.js';
import {
  type Host,
  type Hosting,
  redirect,
  refuse,
  sendSignal,
  type Ticket,
} from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import { LIMITS } from '../../transport/limits.js';
import type { Platform, Socket } from '../../transport/links/link.js';
import { memorySockets } from '../../transport/links/memory.js';
import type { Game } from '../game/define-game.js';
import { JobQueue } from '../jobs/job-queue.js';
import { type Alarm, type RunningWorker, startWorker } from '../jobs/start-worker.js';
import type { Keeper } from '../migration/checkpoint-schedule.js';
import { CheckpointError } from '../migration/format/encoding.js';
import { openCheckpoint } from '../migration/format/open.js';
import { type Changes, NO_CHECKPOINT } from '../migration/format/records.js';
import { Authority, acceptJoinOptions, type Continuation } from '../room/authority.js';
import { type LineListener, RelayLine } from './relay-line.js';

/** With the way to the relay, a killed page loses under a second. */
const CHECKPOINT_MS = 500;
const REFUSED_FOR_MS = 60_000;
/** A page that hears nobody for this long may have been replaced. */
const ALONE_MS = 2500;
/** Guests' sockets are left for the relay to move, which is quicker than their finding them closed. */
const LINGER_MS = 500;

export interface PageRoomSetup {
  readonly platform: Platform;
  readonly alarm: Alarm | undefined;
  readonly game: Game;
  readonly url: string;
  readonly request: Host;
  /** When taking a room over: the token of this page's own player in it. */
  readonly seatToken?: string;
  readonly migrates: boolean;
  onError(error: unknown): void;
}

export class PageRoom implements LineListener, Keeper {
  readonly intervalMs = CHECKPOINT_MS;
  phase: 'starting' | 'open' | 'closing' | 'handed-on' | 'over' = 'starting';
  private readonly line: RelayLine;
  private readonly acceptor: Acceptor;
  private readonly running: RunningWorker;
  private authority: Authority | undefined;
  private account: string | undefined;
  private name: RoomName | undefined;
  /** The own player's socket, while it waits for the room to open. */
  private waiting: [near: Socket, far: Socket] | undefined;
  private refusedUntilMs = Number.NEGATIVE_INFINITY;
  private isSavedAtRelay = false;
  private overAtMs = Number.POSITIVE_INFINITY;

  constructor(private readonly setup: PageRoomSetup) {
    const { platform, url, request, game, alarm, onError } = setup;
    this.line = new RelayLine(platform, url, request, this);
    this.acceptor = new Acceptor(newToken, {
      definition: game.schema.hash,
      onError,
      onConnection: (connection, { options, account }) => {
        this.authority?.admit(connection, {
          options: acceptJoinOptions(game.schema, options),
          account: this.acceptor.seats.size === 0 ? this.account : account,
        });
        return this.name;
      },
    });
    this.running = startWorker({ onError, alarm });
    const queue = new JobQueue(this.running.worker);
    queue.doEvery(UPDATE_INTERVAL_MS, (nowMs) => this.update(nowMs));
    queue.doTimer(0, (nowMs) => this.update(nowMs));
  }

  /** A room that is closing calls itself full, so that nobody is sent to it. */
  get players(): number {
    if (this.phase === 'closing') return LIMITS.hostedPlayers;
    return this.authority?.seatsTaken ?? 1;
  }

  get seats(): string[] {
    return [...this.acceptor.seats.keys()];
  }

  get isWanted(): boolean {
    return this.line.isUp && this.hasHeir;
  }

  keep(changes: Changes, onDone: (isKept: boolean) => void): void {
    this.isSavedAtRelay = true;
    this.line.save(changes, onDone);
  }

  /** The own player's way in. */
  openSocket(): Socket {
    this.waiting = memorySockets();
    const [near] = this.waiting;
    if (this.phase === 'open') queueMicrotask(() => this.letOwnIn());
    return near;
  }

  onHosting({ room: code, epoch = 0, account, maxPlayers }: Hosting, saved: Uint8Array): void {
    const { game, onError, seatToken } = this.setup;
    this.name = new RoomName(code, epoch);
    this.account = account;
    try {
      this.authority = new Authority(game, {
        code,
        maxPlayers,
        worker: this.running.worker,
        seed: Math.random() * 2 ** 32,
        keeper: this,
        from: seatToken === undefined ? undefined : this.continuation(saved, this.name, seatToken),
        tokenOf: (connection) => this.acceptor.tokenOf(connection),
        mayRun: (nowMs) => !this.isAlone(nowMs),
        onError,
        onOverload: () =>
          onError(new Error('This page cannot keep the tick rate, so game time has slowed.')),
      });
      this.phase = 'open';
      this.letOwnIn();
    } catch (error) {
      onError(new Error(`This page cannot take the room over. ${messageOf(error)}`));
      this.line.close('host-left');
      this.onDeposed();
    }
  }

  onReadmitted(): void {
    this.authority?.custody.saveWholeNext();
  }

  onGuest({ ticket, iceServers = [] }: Ticket): void {
    if (this.phase !== 'open') return;
    const { platform } = this.setup;
    const socket = platform.openSocket(this.line.url);
    socket.onOpen = () => sendSignal(socket, { type: 'attach', ticket });
    const entrance = {
      answerChannel: () =>
        platform.openChannel({ role: 'answer', kind: 'datachannel', iceServers }),
      offerRelayedChannel: () =>
        platform.openChannel({ role: 'offer', kind: 'relayed', iceServers }),
    };
    this.acceptor.accept(socket, entrance, this.nowMs);
  }

  onUnsaved(problem: string): void {
    this.refusedUntilMs = this.nowMs + REFUSED_FOR_MS;
    this.setup.onError(
      new Error(`The relay keeps no checkpoint, as ${problem}. The room will end with this page.`),
    );
  }

  /** Every player dials the relay again, this page's own too. */
  onDeposed(): void {
    this.authority?.abandon();
    if (this.waiting) redirect(this.waiting[1], this.line.url);
    this.stop();
  }

  onLost(error: ConnectionError): void {
    const { onError, seatToken } = this.setup;
    if (this.authority) {
      onError(new ConnectionError(error.code, `No more guests can join. ${error.message}`));
    } else if (seatToken === undefined) {
      if (this.waiting) refuse(this.waiting[1], error);
      this.stop();
    } else {
      this.onDeposed();
    }
  }

  /** The own player has gone. All is sent before this returns, as the page may be going too. */
  leave(): void {
    const { authority, acceptor, line, running } = this;
    if (this.phase === 'starting') {
      line.close('host-left');
      this.stop();
    }
    if (this.phase !== 'open' || !authority) return;
    const own = [...acceptor.seats.values()].find(({ connection }) => connection.isLocal);
    own?.connection.abort(new ConnectionError('closed', 'The host left.'));
    if (this.hasHeir) {
      this.phase = 'handed-on';
      this.overAtMs = this.nowMs + LINGER_MS;
      authority.custody.stop(() => {
        this.keep(authority.custody.takeFinal(), () => {});
        authority.abandon();
        line.close('host-left');
      });
      running.worker.finish();
    } else {
      // Guests get their last messages, and then the reason.
      this.phase = 'closing';
      authority.close();
      acceptor.close(this.nowMs, hostLeft());
      this.update(this.nowMs);
    }
  }

  /** The page is going, so there is no time to deliver what is queued. */
  abort(): void {
    this.leave();
    if (this.phase !== 'closing') return;
    this.acceptor.abort(hostLeft());
    this.update(this.nowMs);
  }

  private get nowMs(): number {
    return this.running.worker.clock();
  }

  private get guests(): AcceptedClient[] {
    return [...this.acceptor.seats.values()].filter(({ connection }) => !connection.isLocal);
  }

  private get hasHeir(): boolean {
    const isPossible = this.setup.migrates && !this.line.isOver && this.nowMs > this.refusedUntilMs;
    return isPossible && this.guests.some(({ canHost }) => canHost);
  }

  private isAlone(nowMs: number): boolean {
    if (nowMs - this.line.heardAtMs < ALONE_MS || !this.hasHeir) return false;
    return this.guests.every(({ connection }) => connection.silentForMs(nowMs) >= ALONE_MS);
  }

  private continuation(saved: Uint8Array, name: RoomName, seatToken: string): Continuation {
    const checkpoint = openCheckpoint(this.setup.game.schema, saved);
    const { players } = checkpoint;
    if (
      players.length > LIMITS.hostedPlayers ||
      !players.some(({ token }) => token === seatToken)
    ) {
      throw new CheckpointError("The checkpoint is from before this page's player joined.");
    }
    return {
      checkpoint,
      holdSeat: ({ token, mail }) => this.acceptor.inherit(token, mail, name, this.nowMs),
    };
  }

  private letOwnIn(): void {
    if (!this.waiting) return;
    const [near, far] = this.waiting;
    this.waiting = undefined;
    const answerChannel = (): never => {
      throw new Error("A host's own player needs no DataChannel.");
    };
    this.acceptor.accept(
      far,
      { isLocal: true, doors: this.line.siblings, answerChannel },
      this.nowMs,
    );
    near.onOpen?.(this.nowMs);
  }

  private update(nowMs: number): void {
    this.line.update(nowMs);
    this.acceptor.update(nowMs);
    if (this.isSavedAtRelay && this.phase === 'open' && this.line.isUp && !this.hasHeir)
      this.unsave();
    if (this.phase === 'closing' && this.acceptor.isIdle) {
      this.line.close('closed');
      this.stop();
    } else if (nowMs >= this.overAtMs) {
      this.stop();
    }
  }

  /** With nobody to take over, the relay should wait for this page rather than look for another. */
  private unsave(): void {
    this.isSavedAtRelay = false;
    this.line.save(NO_CHECKPOINT, () => {});
    this.authority?.custody.saveWholeNext();
  }

  private stop(): void {
    this.phase = 'over';
    for (const seat of [...this.acceptor.seats.values()]) seat.sendOn(this.line.url);
    this.acceptor.close(this.nowMs);
    this.running.stop();
  }
}
