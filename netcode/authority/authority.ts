/** One room: the only true copy of a game. All that happens in it runs as a job on its queue. */
import type { Connection } from '../../transport/connection.js';
import { ConnectionError } from '../../transport/errors.js';
import { Random } from '../../transport/random.js';
import type { Game } from '../game/define-game.js';
import type { Schema, Shape } from '../game/schema.js';
import type { RecordOf } from '../game/state.js';
import { JobQueue } from '../jobs/job-queue.js';
import type { Reservation } from '../jobs/job-timer.js';
import type { JobWorker } from '../jobs/job-worker.js';
import type { Message } from '../replication/message.js';
import type { EntityState } from '../world/entity-state.js';
import type { Action } from '../world/mover.js';
import type { World } from '../world/world.js';
import type { TimelineStep } from './input-timeline.js';
import { type ProblemListener, RuleError } from './problems.js';
import { RoomApi } from './room-api.js';
import { RoomEntities } from './room-entities.js';
import { Session, type SessionHost } from './session.js';
import { SnapshotRound } from './snapshot-round.js';
import { TickSchedule } from './tick-schedule.js';

const UPKEEP_MS = 500;
const OVERLOAD_REPORT_MS = 1000;

type AnyRecord = RecordOf<Shape['input']>;

export interface AuthorityOptions extends ProblemListener {
  readonly code: string;
  readonly seed: number;
  readonly worker: JobWorker;
  /** The last player has left. */
  onEmpty?(): void;
  /** A tick has run. */
  afterTick?(): void;
}

export class Authority implements SessionHost {
  readonly schema: Schema;
  readonly world: World;
  readonly schedule: TickSchedule;
  readonly room: RoomApi;
  private readonly sessions = new Map<number, Session>();
  private readonly entities: RoomEntities;
  private readonly snapshots: SnapshotRound;
  private readonly queue: JobQueue;
  private nextTick: Reservation | undefined;
  /** Counts those whose entry is still waiting in the queue, too. */
  private seatsTaken = 0;
  private nextPlayerId = 1;
  private snapshotAtMs = Number.NEGATIVE_INFINITY;
  private overload = { reportedAtMs: Number.NEGATIVE_INFINITY, slipMs: 0 };

  constructor(
    private readonly game: Game,
    private readonly options: AuthorityOptions,
  ) {
    const { code, seed, worker } = options;
    const { sessions } = this;
    this.schema = game.schema;
    this.schedule = new TickSchedule(game.schema.tickMs, worker.clock());
    const entities = new RoomEntities(game, sessions);
    this.entities = entities;
    this.world = entities.world;
    this.room = new RoomApi({
      code,
      entities,
      sessions,
      random: new Random(seed),
      clock: worker.clock,
    });
    this.snapshots = new SnapshotRound(game.schema, entities.dirty, sessions);
    this.queue = new JobQueue(worker);
    this.queue.doAsync(() => this.runRule('onCreate', () => game.rules.onCreate?.(this.room)));
    this.reserveNextTick();
  }

  get tick(): number {
    return this.entities.tick;
  }

  get isFull(): boolean {
    return this.seatsTaken >= this.schema.settings.maxPlayers;
  }

  /** Throws a `ConnectionError` if there is no seat. */
  admit(connection: Connection): Session {
    if (this.isFull) {
      throw new ConnectionError(
        'room-full',
        `Room ${this.room.code} is full, with ${this.seatsTaken} players. Join another, or wait for a seat.`,
      );
    }
    this.seatsTaken++;
    const session = new Session(this, this.nextPlayerId++, connection);
    this.queue.doAsync(() => this.enter(session));
    connection.whenClosed(() => this.queue.doAsync(() => this.leave(session)));
    return session;
  }

  onMessage(session: Session, { name, values }: Message): void {
    // A player who has been kicked stays only until their own messages are delivered.
    if (session.connection.state !== 'open') return;
    const { rules } = this.game;
    this.queue.doAsync(() =>
      this.runRule(`messages.${name}`, () =>
        rules.messages?.[name]?.(this.room, this.room.playerOf(session), values as AnyRecord),
      ),
    );
  }

  /** Stops the ticks. */
  close(): void {
    this.nextTick?.cancel();
    this.nextTick = undefined;
  }

  private enter(session: Session): void {
    this.sessions.set(session.id, session);
    session.feed.introduce(this.world.entities);
    const player = this.room.playerOf(session);
    if (!this.runRule('onJoin', () => this.game.rules.onJoin(this.room, player))) {
      const message = "The game's onJoin rule failed. The server's log says why.";
      session.connection.abort(new ConnectionError('refused', message));
    }
  }

  private leave(session: Session): void {
    const player = this.room.playerOf(session);
    this.runRule('onLeave', () => this.game.rules.onLeave?.(this.room, player));
    for (const entity of session.owned) this.entities.despawn(entity);
    this.sessions.delete(session.id);
    if (--this.seatsTaken === 0) this.options.onEmpty?.();
  }

  private reserveNextTick(): void {
    this.nextTick = this.queue.doAt(this.schedule.dueMs(this.tick + 1), (nowMs) => {
      try {
        this.runTick(nowMs);
      } finally {
        if (this.nextTick) this.reserveNextTick();
      }
    });
  }

  private runTick(nowMs: number): void {
    const { entities, schema } = this;
    const tick = ++entities.tick;
    this.schedule.keepUp(tick, nowMs);
    this.reportOverload(nowMs);
    for (const session of this.sessions.values()) {
      session.timeline.advance(tick, (step) => this.runStep(session, step));
      session.referee.judge();
    }
    const context = { dt: 1 / schema.settings.tickRate, tick };
    this.runRule('onTick', () => this.game.rules.onTick?.(this.room, context));
    entities.writeTick = tick + 1;

    if (this.isSnapshotDue(nowMs)) {
      this.snapshotAtMs = nowMs;
      this.snapshots.send(tick, this.options.worker.clock());
    }
    if (tick % Math.ceil(UPKEEP_MS / schema.tickMs) === 0)
      this.world.forget(tick - schema.historyTicks);
    this.options.afterTick?.();
  }

  /** While catching up, a snapshot that the next would overtake at once is left out. */
  private isSnapshotDue(nowMs: number): boolean {
    const { ticksPerSnapshot, tickMs } = this.schema;
    if (this.tick % ticksPerSnapshot !== 0) return false;
    const isLatest = this.schedule.dueMs(this.tick + ticksPerSnapshot) > nowMs;
    return isLatest || nowMs - this.snapshotAtMs >= ticksPerSnapshot * tickMs;
  }

  private runStep(session: Session, step: TimelineStep): void {
    if (!session.referee.avatar) return;
    const { state, mover } = session.referee.avatar;
    const { entities } = this;
    const errors: unknown[] = [];
    entities.isMoving = true;
    const { values, actions } = mover.run(state.values, step, false, (error) => errors.push(error));
    entities.isMoving = false;
    state.ownTick = step.tick;
    for (const field of state.type.fields)
      entities.commit(state, field, values[field.index], step.tick);
    for (const error of errors) this.reportError('move', error);
    for (const action of actions) this.runAction(session, state, action, step);
  }

  /** In the present, against the others as the player saw them. */
  private runAction(
    session: Session,
    actor: EntityState,
    action: Action,
    step: TimelineStep,
  ): void {
    const { room, tick } = this;
    const { tickMs, settings } = this.schema;
    const { past } = this.entities;
    const { name } = action.type;
    const rewindMs = Math.min(settings.maxRewindMs, (tick - step.tick) * tickMs + step.viewDelayMs);
    const valueTick = tick - rewindMs / tickMs;
    const self = room.entityOf(actor);
    past.viewpoint = { valueTick, effectTick: Math.floor(valueTick), self, playerId: session.id };
    const context = { player: room.playerOf(session), seen: past.state, rewindMs };
    this.runRule(`actions.${name}`, () =>
      this.game.rules.actions?.[name]?.(room, self, action.args as AnyRecord, context),
    );
  }

  /** Returns whether it ran to its end. */
  private runRule(name: string, rule: () => unknown): boolean {
    try {
      const result = rule();
      if (result instanceof Promise) result.catch((error) => this.reportError(name, error));
      return true;
    } catch (error) {
      this.reportError(name, error);
      return false;
    }
  }

  private reportError(rule: string, error: unknown): void {
    this.options.onError(new RuleError(this.room.code, this.tick, rule, error));
  }

  private reportOverload(nowMs: number): void {
    const { slipMs } = this.schedule;
    const droppedMs = slipMs - this.overload.slipMs;
    if (droppedMs === 0 || nowMs - this.overload.reportedAtMs < OVERLOAD_REPORT_MS) return;
    this.overload = { reportedAtMs: nowMs, slipMs };
    this.options.onOverload({ room: this.room.code, tick: this.tick, droppedMs });
  }
}
