/** One room: the only true copy of a game. All that happens in it runs as a job on its queue. */
import type { Connection } from '../../transport/connection.js';
import { ConnectionError, messageOf } from '../../transport/errors.js';
import { Random } from '../../transport/random.js';
import type { Game } from '../game/define-game.js';
import type { Values } from '../game/record-type.js';
import type { Schema } from '../game/schema.js';
import { JobQueue } from '../jobs/job-queue.js';
import type { Reservation } from '../jobs/job-timer.js';
import type { JobWorker } from '../jobs/job-worker.js';
import type { Checkpoint } from '../migration/format/open.js';
import type { SavedPlayer } from '../migration/format/room-record.js';
import { Custody, type CustodyOptions, type KeptRoom } from '../migration/migratable-room.js';
import type { Message } from '../replication/message.js';
import type { Cause } from '../replication/snapshot-header.js';
import type { ProblemListener } from './problems.js';
import { restoreWorld } from './restore.js';
import { RoomApi } from './room-api.js';
import { RoomEntities } from './room-entities.js';
import { RuleRunner } from './rule-runner.js';
import { Session, type SessionHost } from './session.js';
import { SnapshotRound } from './snapshot-round.js';
import { TickSchedule } from './tick-schedule.js';

const UPKEEP_MS = 500;
const OVERLOAD_REPORT_MS = 1000;
/** For this long after a move, clients are still sending the inputs that they made during it. */
const UNSTEADY_MS = 1500;
const MAX_REFUSAL_LENGTH = 500;

export interface AuthorityOptions extends ProblemListener, CustodyOptions {
  readonly code: string;
  readonly seed: number;
  readonly worker: JobWorker;
  /** The last player has left. */
  onEmpty?(): void;
  /** Default: the game's. */
  readonly maxPlayers?: number;
  afterTick?(startedMs: number): void;
  onCorrection?(cause: Cause): void;
  /** A rule has returned a promise. This one settles with it, and never rejects. */
  onUnfinished?(rule: Promise<unknown>): void;
  /** Carries on from a checkpoint, in place of `onCreate`. */
  readonly from?: Continuation;
}

export interface Continuation {
  readonly checkpoint: Checkpoint;
  /** A connection with no link yet, for the player to resume. */
  holdSeat(player: SavedPlayer): Connection;
}

export interface Admission {
  /** From `acceptJoinOptions`. */
  readonly options: Values;
  readonly account?: string;
}

/** Throws a `ConnectionError` that names the option, if one does not fit. */
export function acceptJoinOptions(schema: Schema, given: Values | undefined): Values {
  try {
    return schema.join.acceptSome(given);
  } catch (error) {
    throw new ConnectionError('refused', messageOf(error).slice(0, MAX_REFUSAL_LENGTH));
  }
}

export class Authority implements SessionHost, KeptRoom {
  readonly schema: Schema;
  readonly entities: RoomEntities;
  readonly schedule: TickSchedule;
  readonly room: RoomApi;
  readonly steadyTick: number;
  readonly sessions = new Map<number, Session>();
  readonly random: Random;
  readonly custody: Custody;
  nextPlayerId = 1;
  private readonly rules: RuleRunner;
  private readonly snapshots: SnapshotRound;
  private readonly queue: JobQueue;
  private nextTick: Reservation | undefined;
  /** With those whose entry is still waiting in the queue. */
  private readonly seated = new Set<Session>();
  private snapshotAtMs = Number.NEGATIVE_INFINITY;
  private overload = { reportedAtMs: Number.NEGATIVE_INFINITY, slipMs: 0 };

  constructor(
    game: Game,
    private readonly options: AuthorityOptions,
  ) {
    const { code, seed, worker, from } = options;
    const tick = from?.checkpoint.tick ?? 0;
    const { sessions } = this;
    const entities = new RoomEntities(game, sessions, (entity, playerId) =>
      this.rules.isRelevant(entity, sessions.get(playerId) as Session),
    );
    this.schema = game.schema;
    this.entities = entities;
    entities.tick = tick;
    entities.writeTick = tick + 1;
    this.schedule = new TickSchedule(
      game.schema.tickMs,
      worker.clock() - tick * game.schema.tickMs,
    );
    this.steadyTick = from ? tick + game.schema.ticks(UNSTEADY_MS) : 0;
    this.random = new Random(seed);
    this.room = new RoomApi({
      code,
      entities,
      sessions,
      random: this.random,
      clock: worker.clock,
    });
    this.rules = new RuleRunner(
      entities,
      this.room,
      (error) => options.onError(error),
      (rule) => options.onUnfinished?.(rule),
    );
    this.snapshots = new SnapshotRound(entities, sessions);
    this.queue = new JobQueue(worker);
    this.custody = new Custody(this, this.queue, options);
    this.reserveNextTick();
    if (from) this.restore(from);
    else this.custody.whenRunning(() => this.rules.onCreate());
  }

  get seatsTaken(): number {
    return this.seated.size;
  }

  /** Of all who have a seat. */
  get connections(): Connection[] {
    return Array.from(this.seated, ({ connection }) => connection);
  }

  /** Throws a `ConnectionError` if there is no seat. */
  admit(connection: Connection, { options, account }: Admission): Session {
    if (this.custody.phase !== 'running')
      throw new ConnectionError('unreachable', 'The room is moving. Try again.');
    if (this.seatsTaken >= (this.options.maxPlayers ?? this.schema.settings.maxPlayers)) {
      throw new ConnectionError(
        'room-full',
        `Room ${this.room.code} is full, with ${this.seatsTaken} players. Join another, or wait for a seat.`,
      );
    }
    const session = this.seat(this.nextPlayerId++, connection, account);
    this.custody.whenRunning(() => this.enter(session, options));
    return session;
  }

  onCorrection(cause: Cause): void {
    this.options.onCorrection?.(cause);
  }

  dismiss(session: Session): void {
    this.custody.whenRunning(() => this.leave(session));
  }

  onMessage(session: Session, message: Message): void {
    this.custody.whenRunning(
      () => this.sessions.has(session.id) && this.rules.onMessage(session, message),
    );
  }

  /** Stops the ticks. */
  close(): void {
    if (this.nextTick !== undefined) this.queue.cancel(this.nextTick);
    this.nextTick = undefined;
    this.custody.phase = 'closed';
  }

  /** The room goes on elsewhere, so here no rule runs again, not even `onLeave`. */
  abandon(): void {
    this.close();
    this.custody.phase = 'abandoned';
  }

  private restore({ checkpoint, holdSeat }: Continuation): void {
    this.random.state = checkpoint.randomState;
    this.nextPlayerId = checkpoint.nextPlayerId;
    for (const player of checkpoint.players)
      this.show(this.seat(player.id, holdSeat(player), player.account));
    restoreWorld(checkpoint, this.entities, this.sessions);
    this.custody.awaitPlayers(this.options.worker.clock());
  }

  private seat(id: number, connection: Connection, account: string | undefined): Session {
    const session = new Session(this, id, connection, account);
    this.seated.add(session);
    connection.whenClosed(() => this.dismiss(session));
    return session;
  }

  private show(session: Session): void {
    this.sessions.set(session.id, session);
    this.entities.publisher.add(session.feed);
  }

  private enter(session: Session, options: Values): void {
    this.show(session);
    if (!this.rules.onJoin(session, options)) {
      const message = "The game's onJoin rule failed. The server's log says why.";
      session.connection.abort(new ConnectionError('refused', message));
    }
  }

  private leave(session: Session): void {
    if (!this.sessions.has(session.id)) return;
    const { entities } = this;
    this.rules.onLeave(session);
    for (const entity of session.owned) entities.despawn(entity);
    entities.jobs.onLeft(session.id);
    entities.publisher.remove(session.feed);
    entities.past.reset();
    this.sessions.delete(session.id);
    this.seated.delete(session);
    // It will not move with the room, and has its last messages to deliver.
    session.connection.isSuspended = false;
    if (this.seated.size === 0) this.options.onEmpty?.();
  }

  private reserveNextTick(): void {
    this.nextTick = this.queue.doAt(this.schedule.dueMs(this.entities.tick + 1), this.onTickDue);
  }

  private readonly onTickDue = (nowMs: number): void => {
    try {
      if (this.custody.catchUp(nowMs)) this.runTick(nowMs);
      else this.overload.slipMs += this.schedule.putOff(this.entities.tick + 1, nowMs);
    } finally {
      if (this.nextTick !== undefined) this.reserveNextTick();
    }
  };

  private runTick(nowMs: number): void {
    const { entities, schema, schedule, rules } = this;
    const tick = ++entities.tick;
    schedule.keepUp(tick, nowMs);
    this.reportOverload(nowMs);
    for (const session of this.sessions.values()) {
      const { timeline, referee } = session;
      if (referee.avatar) timeline.advance(tick, (step) => rules.move(session, step));
      else timeline.skipTo(tick);
      referee.judge();
    }
    rules.runDueJobs();
    rules.onTick();
    entities.writeTick = tick + 1;

    if (this.isSnapshotDue(tick, nowMs)) {
      this.snapshotAtMs = nowMs;
      this.snapshots.send(tick, schedule.slipMs, this.options.worker.clock());
    }
    const isUpkeepDue = tick % Math.ceil(UPKEEP_MS / schema.tickMs) === 0;
    if (isUpkeepDue) entities.world.forget(tick - schema.historyTicks, tick);
    this.custody.afterTick(nowMs);
    this.options.afterTick?.(nowMs);
  }

  /** While catching up, a snapshot that the next would overtake at once is left out. */
  private isSnapshotDue(tick: number, nowMs: number): boolean {
    const { ticksPerSnapshot, tickMs } = this.schema;
    if (tick % ticksPerSnapshot !== 0) return false;
    const isLatest = this.schedule.dueMs(tick + ticksPerSnapshot) > nowMs;
    return isLatest || nowMs - this.snapshotAtMs >= ticksPerSnapshot * tickMs;
  }

  private reportOverload(nowMs: number): void {
    const { slipMs } = this.schedule;
    const droppedMs = slipMs - this.overload.slipMs;
    if (droppedMs === 0 || nowMs - this.overload.reportedAtMs < OVERLOAD_REPORT_MS) return;
    this.overload = { reportedAtMs: nowMs, slipMs };
    this.options.onOverload({ room: this.room.code, tick: this.entities.tick, droppedMs });
  }
}
