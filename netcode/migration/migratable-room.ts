/** Whether a room may run here and now, and its checkpoints: those taken as it runs, and the last. */
import type { Connection } from '../../transport/connection.js';
import type { Random } from '../../transport/random.js';
import type { Job, JobQueue } from '../jobs/job-queue.js';
import type { RoomEntities } from '../room/room-entities.js';
import type { Session } from '../room/session.js';
import { type Keeper, Saver } from './checkpoint-schedule.js';
import { Checkpointer } from './checkpointer.js';
import type { Changes } from './format/records.js';
import type { SavedRoom } from './format/room-record.js';

/** A continued room waits this long for its players. Those who come later are merely late. */
const RETURN_MS = 600;

export interface CustodyOptions {
  /** While it says no, game time stands still and no rule runs: another may have the room now. */
  mayRun?(nowMs: number): boolean;
  /** Where checkpoints go, as the room runs. */
  readonly keeper?: Keeper;
  /** What a player resumes with. Checkpoints need it. */
  tokenOf?(connection: Connection): string;
}

export interface KeptRoom {
  readonly entities: RoomEntities;
  readonly sessions: ReadonlyMap<number, Session>;
  readonly connections: readonly Connection[];
  readonly random: Random;
  readonly nextPlayerId: number;
}

export class Custody {
  /** A room that is `closed` has no more ticks, but its players can still leave. */
  phase: 'running' | 'stopping' | 'closed' | 'abandoned' = 'running';
  private readonly checkpointer: Checkpointer;
  private readonly saver: Saver | undefined;
  /** What was to be done while the room stood still. */
  private readonly held: Job[] = [];
  private awaitedUntilMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly room: KeptRoom,
    private readonly queue: JobQueue,
    private readonly options: CustodyOptions,
  ) {
    const { keeper } = options;
    this.checkpointer = new Checkpointer(room.entities, (isFinal) => this.describe(isFinal));
    this.saver = keeper && new Saver(this.checkpointer, keeper);
  }

  awaitPlayers(nowMs: number): void {
    this.awaitedUntilMs = nowMs + RETURN_MS;
  }

  /** Whether rules may run now. If so, those that were held back have, by the time it returns. */
  catchUp(nowMs: number): boolean {
    const mayRun = this.phase === 'closed' || (this.phase === 'running' && this.isFree(nowMs));
    if (mayRun) this.runHeld(nowMs);
    return mayRun;
  }

  whenRunning(job: Job): void {
    this.queue.doAsync((nowMs) => {
      if (this.phase === 'abandoned') return;
      this.held.push(job);
      this.catchUp(nowMs);
    });
  }

  afterTick(nowMs: number): void {
    this.saver?.afterTick(nowMs);
  }

  /** The keeper may have lost what it had. */
  saveWholeNext(): void {
    this.checkpointer.startOver();
  }

  /** All of the room as it is now, which plays on. Call it between ticks. */
  takeWhole(): Changes {
    this.checkpointer.startOver();
    const whole = this.takeFinal();
    this.checkpointer.startOver();
    return whole;
  }

  /**
   * Stops ticks and packets, and calls back once all that came before has run: at once, unless
   * jobs are waiting. Follow it with `takeFinal`, and then abandon the room or `carryOn`.
   */
  stop(onStopped: () => void): void {
    if (this.phase === 'running') this.phase = 'stopping';
    this.suspend(true);
    // A rule that was held back may kick a player, whose leaving is one more job.
    const settle: Job = (nowMs) => {
      if (this.phase !== 'stopping' || this.held.length === 0) return onStopped();
      this.runHeld(nowMs);
      this.queue.doAsync(settle);
    };
    this.queue.doAsync(settle);
  }

  /** The last changes for the keeper, from which the room goes on exactly. */
  takeFinal(): Changes {
    return this.checkpointer.writeFinal();
  }

  carryOn(): void {
    if (this.phase !== 'stopping') return;
    this.phase = 'running';
    this.suspend(false);
    this.checkpointer.startOver();
  }

  private isFree(nowMs: number): boolean {
    const isAwaited = ({ state, hasHeard }: Connection): boolean => state === 'open' && !hasHeard;
    if (nowMs < this.awaitedUntilMs && this.room.connections.some(isAwaited)) return false;
    this.awaitedUntilMs = Number.NEGATIVE_INFINITY;
    return this.options.mayRun?.(nowMs) ?? true;
  }

  private runHeld(nowMs: number): void {
    if (this.held.length > 0) for (const job of this.held.splice(0)) job(nowMs);
  }

  private suspend(isSuspended: boolean): void {
    for (const connection of this.room.connections) connection.isSuspended = isSuspended;
  }

  private describe(isFinal: boolean): SavedRoom {
    const { entities, sessions, random, nextPlayerId } = this.room;
    const { tick, nextId: nextEntityId, jobs } = entities;
    const players = Array.from(sessions.values(), (session) =>
      session.save(this.options.tokenOf?.(session.connection) ?? '', isFinal),
    );
    const counters = { tick, nextEntityId, nextJobId: jobs.nextId, nextPlayerId };
    return { ...counters, randomState: random.state, players };
  }
}
