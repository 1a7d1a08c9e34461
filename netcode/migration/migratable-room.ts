/** Wraps a room so that it can outlive its host or its process: checkpoints, the hand-over and epochs. */
import type { Connection } from '../../transport/connection.js';
import { runAtOnce, type Steps } from '../jobs/steps.js';
import { ConnectionError, roomMigrating } from '../protocol/errors.js';
import type { JoinReply } from '../protocol/signals/join.js';
import { type Applicant, admit } from '../room/admission.js';
import { Authority, type AuthorityOptions } from '../room/authority.js';
import { restoreRoom } from '../room/restore.js';
import type { RoomTerms } from '../room/room-terms.js';
import type { Checkpoint } from '../room/saved-room.js';
import type { Seat } from '../room/seats/seat.js';
import type { Commit } from '../room/write-ahead.js';
import type { Game } from '../schema/define-game.js';
import { CheckpointSchedule, type CheckpointStore } from './checkpoint-schedule.js';
import { Checkpointer } from './checkpointer.js';
import type { Changes } from './format/records.js';
import { IdBlocks, pastLostRuns } from './id-blocks.js';

/** A continued room waits this long for its players. Those who come later are merely late. */
export const RETURN_MS = 600;

const RULE_POLL_MS = 100;

export interface MigratableOptions extends Omit<AuthorityOptions, 'terms' | 'tick'> {
  /** A new room's terms, or the checkpoint to go on from. */
  readonly from: RoomTerms | Checkpoint;
  /** Rises each time that the room is taken over. */
  readonly epoch: number;
  /** How long a checkpoint's players have to come back. */
  readonly graceMs: number;
  /** Where checkpoints go, as the room runs. */
  readonly store?: CheckpointStore;
}

export class MigratableRoom {
  readonly authority: Authority;
  readonly epoch: number;
  private readonly checkpointer: Checkpointer;
  private readonly schedule: CheckpointSchedule | undefined;
  private readonly commit: Commit | undefined;
  private restoring: Steps | undefined;
  private ids: IdBlocks | undefined;
  private awaitedUntilMs = Number.NEGATIVE_INFINITY;

  /** No rule runs before `start`. */
  constructor(
    game: Game,
    private readonly options: MigratableOptions,
  ) {
    const { from, store, epoch, graceMs } = options;
    this.epoch = epoch;
    this.commit = store?.isFenced ? (onKept) => this.schedule?.commit(onKept) : undefined;
    const authority = new Authority(game, {
      ...options,
      ...('terms' in from ? { terms: from.terms, tick: from.tick } : { terms: from }),
      commit: this.commit,
      mayRun: (nowMs) => this.mayRun(nowMs),
      afterTick: (nowMs) => {
        this.schedule?.afterTick(nowMs);
        options.afterTick?.(nowMs);
      },
    });
    this.authority = authority;
    this.checkpointer = new Checkpointer(authority, epoch);
    const mayWrite = (): boolean => !authority.isStopped && !authority.hasEnded;
    this.schedule =
      store && new CheckpointSchedule(this.checkpointer, store, authority.jobs, mayWrite);
    if ('terms' in from)
      this.restoring = restoreRoom(authority, pastLostRuns(from, epoch), graceMs);
  }

  get connections(): Connection[] {
    return [...this.authority.seats.values()].flatMap(({ connection }) => connection ?? []);
  }

  /** The part of `start` that takes long in a large world, for a caller that has other rooms to run. */
  *restore(): Steps {
    if (this.restoring) yield* this.restoring;
  }

  start(): void {
    const { authority, commit } = this;
    runAtOnce(this.restore());
    if (this.restoring) this.awaitedUntilMs = this.options.worker.clock() + RETURN_MS;
    this.restoring = undefined;
    this.ids = commit && new IdBlocks(() => authority.nextIds, commit);
    authority.start();
  }

  /** Throws a `ConnectionError` if there is no seat. */
  admit(connection: Connection, applicant: Applicant): { seat: Seat; reply: JoinReply } {
    const { epoch } = this;
    if ((applicant.request.epoch ?? 0) > epoch)
      throw new ConnectionError('unreachable', 'This is an outdated copy of the room.');
    if (this.ids?.hasRoom() === false && applicant.request.seat === undefined)
      throw roomMigrating();
    const { seat, reply } = admit(this.authority, connection, applicant);
    return { seat, reply: { ...reply, epoch } };
  }

  /** The store may have lost what it had. */
  saveWholeNext(): void {
    this.checkpointer.startOver();
  }

  /** All of the room as it is now, which plays on. Call it between ticks. */
  takeWhole(): Changes {
    this.checkpointer.startOver();
    const whole = this.checkpointer.writeFinal();
    this.checkpointer.startOver();
    return whole;
  }

  /**
   * Stops the room once its `async` rules have finished, as what they write must move too, and
   * gives its last changes. Follow it with `abandon` or `carryOn`.
   */
  handOver(onStopped: (changes: Changes | undefined) => void): void {
    const { authority } = this;
    let isWaiting = true;
    const stop = (): void => {
      if (!isWaiting) return;
      isWaiting = false;
      authority.jobs.cancel(deadline);
      onStopped(this.stopNow());
    };
    // A rule that has begun meanwhile has its own time limit, and must not be cut short.
    const stopBetweenRules = (): void => {
      if (authority.asyncRules.unfinished.size === 0) stop();
      else deadline = authority.jobs.doTimer(RULE_POLL_MS, stopBetweenRules);
    };
    let deadline = authority.jobs.doTimer(
      authority.schema.settings.ruleTimeoutMs,
      stopBetweenRules,
    );
    authority.drain();
    authority.whenSettled(stop);
  }

  /** For a page that is going, and cannot wait. None if the room is opening or closing. */
  handOverNow(maxBytes?: number): Changes | undefined {
    this.authority.drain();
    this.authority.whenSettled(() => {});
    this.options.worker.finish();
    return this.stopNow(maxBytes);
  }

  carryOn(): void {
    this.authority.resume();
    this.checkpointer.startOver();
    this.schedule?.resume();
  }

  /** The room goes on elsewhere. The game is told of whatever it then loses by keeping state beside it. */
  abandon(): void {
    const { authority } = this;
    const { entities, api } = authority;
    const report = (loss: string): void =>
      authority.report('migration', new Error(`${loss} Keep state in entities and jobs.`));
    if (authority.hasEnded) return;
    authority.abandon();
    const stray = api.strayProperties.join(', ');
    if (stray) report(`The room has migrated without ${stray}.`);
    entities.onLateChange = (change) => {
      entities.onLateChange = undefined;
      report(`The game tried to ${change} in a room that has migrated, so that is lost.`);
    };
  }

  private stopNow(maxBytes?: number): Changes | undefined {
    return this.authority.stop() ? this.checkpointer.writeFinal(maxBytes) : undefined;
  }

  /** A page that is handing its room over cannot wait to be told that it may. */
  private mayRun(nowMs: number): boolean {
    const { authority, commit, options } = this;
    if (!authority.isRunning) return !commit || (options.mayRun?.(nowMs) ?? true);
    return (
      (options.mayRun?.(nowMs) ?? true) &&
      this.hasItsPlayers(nowMs) &&
      this.ids?.hasRoom() !== false
    );
  }

  private hasItsPlayers(nowMs: number): boolean {
    const isAwaited = ({ isAway, connection }: Seat): boolean => !isAway && !connection?.hasHeard;
    if (nowMs < this.awaitedUntilMs && this.authority.playing.some(isAwaited)) return false;
    this.awaitedUntilMs = Number.NEGATIVE_INFINITY;
    return true;
  }
}
