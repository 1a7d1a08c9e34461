/** The entities that a client runs ahead of the room, and puts right when the room says so. */

import { comparable, type Report, withinTolerance } from '../../protocol/report.js';
import type { AvatarHeader, Cause, CorrectionNotice } from '../../protocol/snapshot-header.js';
import { frozen } from '../../schema/codecs/codec.js';
import type { Game } from '../../schema/define-game.js';
import type { FieldInfo, Values } from '../../schema/record-type.js';
import { type Action, Mover, type Step } from '../../simulation/mover.js';
import { PredictedEntity } from '../../simulation/predicted-entity.js';
import { simulateTick } from '../../simulation/tick.js';
import type { WorldView } from '../../simulation/world-view.js';
import { EntityState } from '../../state/entity-state.js';
import type { UnackedInputs } from './unacked-inputs.js';

/** No honest room is further behind than it waits, plus what a client predicts, plus this. */
const REPLAY_MARGIN_MS = 2000;
/** Kept from before the room's tick, because the avatar is drawn between its last ticks. */
const DRAWN_TICKS = 3;

export interface Correction {
  readonly cause: Cause;
  readonly tick: number;
  /** The first field that was off, and its two values at that tick. */
  readonly field: string;
  readonly predicted: unknown;
  readonly actual: unknown;
  /** How far that field moved on screen, in its own units; 0 if it is discrete. */
  readonly distance: number;
}

export class Prediction {
  /** The last tick predicted. */
  tick = 0;
  /** The last that the room is known to have run. */
  settledTick = 0;
  /** By id. Each stands in for the client's copy of that entity. */
  readonly entities = new Map<number, PredictedEntity>();
  /** It stays when it has left `entities`, for a page to read. */
  lastAvatar: PredictedEntity | undefined;
  /** Of the last correction taken. Another room counts from 0 again. */
  correctionNumber = 0;
  private readonly maxReplayTicks: number;

  constructor(
    private readonly game: Game,
    private readonly world: WorldView,
    private readonly inputs: UnackedInputs,
    private readonly onError: (error: unknown) => void,
  ) {
    const { maxLateMs, maxPredictMs } = game.schema.settings;
    this.maxReplayTicks = game.schema.ticks(maxLateMs + maxPredictMs + REPLAY_MARGIN_MS);
  }

  get avatar(): PredictedEntity | undefined {
    return this.lastAvatar && this.entities.get(this.lastAvatar.state.id);
  }

  get report(): Report {
    const { tick, avatar, correctionNumber: correction } = this;
    const mask = avatar?.mover.predictedMask ?? this.game.schema.avatar.noSlots;
    const values = avatar?.state.type.slots.map((field) =>
      mask & field.bit ? comparable(field, avatar.state.values[field.index], tick) : undefined,
    );
    return { tick, correction, mask, values: values ?? [] };
  }

  /** Predicts the next tick. */
  step(input: Values): readonly Action[] {
    return this.run(
      { tick: ++this.tick, input: this.game.schema.input.round(input), guessed: false },
      false,
    );
  }

  /** Passes ticks over, at rest, as the room will when it sees the gap. */
  restUntil(tick: number): void {
    this.tick = Math.max(this.tick, tick - this.maxReplayTicks);
    while (this.tick < tick) this.run(this.inputs.stepAt(++this.tick), false);
  }

  /** A new room is far behind what was predicted. Its first word on the avatar is then no correction. */
  forgetAll(): void {
    this.tick = 0;
    this.entities.clear();
    this.inputs.ack(Number.POSITIVE_INFINITY);
  }

  isNew(notice: CorrectionNotice | undefined): notice is CorrectionNotice {
    return notice !== undefined && notice.number !== this.correctionNumber;
  }

  /** Returns a correction if the room's word changed what was predicted. */
  reconcile(header: AvatarHeader): Correction | undefined {
    this.settledTick = header.ownTick;
    this.inputs.ack(Math.max(header.ownTick, this.tick - this.maxReplayTicks));
    const notice = header.correction;
    const correction = this.isNew(notice) ? this.correct(notice, header) : this.update(header);
    const oldestTick = Math.max(
      this.tick - this.maxReplayTicks,
      Math.min(header.ownTick, this.tick),
    );
    for (const { state } of this.entities.values()) state.forget(oldestTick - DRAWN_TICKS);
    if (header.mask && this.lastAvatar) this.lastAvatar.changedTick = this.tick;
    return correction;
  }

  /** News of what `move` has not assigned since needs no replay. */
  private update({ mask, values, ownTick }: AvatarHeader): undefined {
    if (!this.avatar) return;
    const { state, mover } = this.avatar;
    for (const field of state.type.slotsIn(mask)) {
      if (!mover.hasAssignedAfter(field, ownTick)) state.set(field, values[field.index], this.tick);
    }
  }

  private correct(notice: CorrectionNotice, header: AvatarHeader): Correction | undefined {
    const { avatarId, predictedMask, cause, last } = notice;
    const { ownTick, values } = header;
    this.correctionNumber = notice.number;
    const known = this.lastAvatar?.state;
    if (last && last.id === known?.id) {
      for (const field of known.type.slotsIn(last.mask))
        known.set(field, last.values[field.index], this.tick);
    }
    if (known && known.id !== avatarId) this.entities.delete(known.id);
    if (avatarId === 0) return undefined;
    const before = this.avatar?.state;
    const replayed = new EntityState(
      avatarId,
      this.game.schema.avatar,
      [...values],
      Number.NEGATIVE_INFINITY,
    );
    const avatar =
      this.avatar ?? new PredictedEntity(replayed, new Mover(this.game, this.world, avatarId));
    const { mover } = avatar;
    const compared = mover.type.slotsIn(mover.predictedMask | predictedMask);
    this.entities.set(avatarId, avatar);
    this.lastAvatar = avatar;
    avatar.state = replayed;
    mover.predictedMask = predictedMask;
    mover.assignedAt.length = 0;
    this.replayAfter(ownTick);
    if (!before) return undefined;
    // An effect that was changed too late shows only in the replay.
    const miss =
      firstMiss(compared, before, values, ownTick) ??
      firstMiss(compared, before, replayed.values, this.tick);
    if (!miss) return undefined;
    const { field, tick, predicted, actual } = miss;
    const { name, codec, index } = field;
    const distance = codec.continuous?.distance(before.values[index], replayed.values[index]) ?? 0;
    return {
      cause,
      tick,
      field: name,
      predicted: frozen(predicted),
      actual: frozen(actual),
      distance,
    };
  }

  private replayAfter(ownTick: number): void {
    this.tick = Math.max(this.tick, ownTick);
    const afterTick = Math.max(ownTick, this.tick - this.maxReplayTicks);
    for (let tick = afterTick + 1; tick <= this.tick; tick++)
      this.run(this.inputs.stepAt(tick), true);
  }

  private run(step: Step, replaying: boolean): readonly Action[] {
    const actions: Action[] = [];
    const turns = Array.from(this.entities.values(), (entity) => ({ entity, step }));
    simulateTick(turns, replaying, {
      onAction: (action) => actions.push(action),
      onError: this.onError,
    });
    return actions;
  }
}

interface Miss {
  readonly field: FieldInfo;
  readonly tick: number;
  readonly predicted: unknown;
  readonly actual: unknown;
}

/** The first continuous field beyond its tolerance, which the player would see; else any. */
function firstMiss(
  fields: readonly FieldInfo[],
  predicted: EntityState,
  actual: readonly unknown[],
  tick: number,
): Miss | undefined {
  const misses = fields
    .map((field) => ({
      field,
      tick,
      predicted: comparable(field, predicted.at(field, tick), tick),
      actual: comparable(field, actual[field.index], tick),
    }))
    .filter((miss) => !withinTolerance(miss.field, miss.predicted, miss.actual));
  return misses.find(({ field }) => field.codec.continuous) ?? misses[0];
}
