/** The player's own avatar, run ahead of the room, and put right when the room says so. */

import { comparable, type Report, withinTolerance } from '../../protocol/report.js';
import type { AvatarHeader, Cause, CorrectionNotice } from '../../protocol/snapshot-header.js';
import { frozen } from '../../schema/codecs/codec.js';
import type { Game } from '../../schema/define-game.js';
import type { FieldInfo, Values } from '../../schema/record-type.js';
import { type Action, Mover, restingInput } from '../../simulation/mover.js';
import type { WorldView } from '../../simulation/world-view.js';
import { EntityState } from '../../state/entity-state.js';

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
  /** The last on which `move` changed the avatar, or news of it came. */
  changedTick = 0;
  /** The present avatar; or the last one, if `hasAvatar` is false. */
  state: EntityState | undefined;
  private mover: Mover | undefined;
  /** Of the last correction taken. Another room counts from 0 again. */
  correctionNumber = 0;
  /** Inputs that the room has not run yet, by tick. A tick without one was passed over. */
  private readonly inputs = new Map<number, Values>();
  /** The last that it has run. */
  private settledInput: Values | undefined;
  private newestInput: Values | undefined;
  private readonly maxReplayTicks: number;

  constructor(
    private readonly game: Game,
    private readonly world: WorldView,
    private readonly onError: (error: unknown) => void,
  ) {
    const { maxLateMs, maxPredictMs } = game.schema.settings;
    this.maxReplayTicks = game.schema.ticks(maxLateMs + maxPredictMs + REPLAY_MARGIN_MS);
  }

  get hasAvatar(): boolean {
    return this.mover !== undefined;
  }

  get report(): Report {
    const { tick, state, correctionNumber: correction } = this;
    const mask = this.mover?.predictedMask ?? this.game.schema.avatar.noSlots;
    const values = state?.type.slots.map((field) =>
      mask & field.bit ? comparable(field, state.values[field.index], tick) : undefined,
    );
    return { tick, correction, mask, values: values ?? [] };
  }

  /** Predicts the next tick. */
  step(input: Values): readonly Action[] {
    this.inputs.set(++this.tick, input);
    this.newestInput = input;
    return this.run(this.tick, input, false, false);
  }

  /** Passes ticks over, at rest, as the room will when it sees the gap. */
  restUntil(tick: number): void {
    const input = restingInput(this.game.schema.input, this.newestInput);
    this.tick = Math.max(this.tick, tick - this.maxReplayTicks);
    while (this.tick < tick) this.run(++this.tick, input, true, false);
  }

  /** A new room is far behind what was predicted. Its first word on the avatar is then no correction. */
  forgetAll(): void {
    this.tick = 0;
    this.mover = this.settledInput = undefined;
    this.inputs.clear();
  }

  isNew(notice: CorrectionNotice | undefined): notice is CorrectionNotice {
    return notice !== undefined && notice.number !== this.correctionNumber;
  }

  /** Returns a correction if the room's word changed what was predicted. */
  reconcile(header: AvatarHeader): Correction | undefined {
    this.settledTick = header.ownTick;
    for (const [tick, input] of this.inputs) {
      if (tick > Math.max(header.ownTick, this.tick - this.maxReplayTicks)) break;
      this.settledInput = input;
      this.inputs.delete(tick);
    }
    if (header.mask) this.changedTick = this.tick;
    const notice = header.correction;
    const correction = this.isNew(notice) ? this.correct(notice, header) : this.update(header);
    const oldestTick = Math.max(
      this.tick - this.maxReplayTicks,
      Math.min(header.ownTick, this.tick),
    );
    this.state?.forget(oldestTick - DRAWN_TICKS);
    return correction;
  }

  /** News of what `move` has not assigned since needs no replay. */
  private update({ mask, values, ownTick }: AvatarHeader): undefined {
    const { state, mover } = this;
    if (!state || !mover) return;
    for (const field of state.type.slotsIn(mask)) {
      if (!mover.hasAssignedAfter(field, ownTick)) state.set(field, values[field.index], this.tick);
    }
  }

  private correct(notice: CorrectionNotice, header: AvatarHeader): Correction | undefined {
    const { avatarId, predictedMask, cause, last } = notice;
    const { ownTick, values } = header;
    this.correctionNumber = notice.number;
    if (last && last.id === this.state?.id) {
      for (const field of this.state.type.slotsIn(last.mask))
        this.state.set(field, last.values[field.index], this.tick);
    }
    if (avatarId === 0) {
      this.mover = undefined;
      return undefined;
    }
    const before = this.mover?.id === avatarId ? this.state : undefined;
    const mover = before && this.mover ? this.mover : new Mover(this.game, this.world, avatarId);
    const compared = mover.type.slotsIn(mover.predictedMask | predictedMask);
    this.mover = mover;
    mover.predictedMask = predictedMask;
    mover.assignedAt.length = 0;
    const replayed = this.replay(avatarId, values, ownTick);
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

  /** Starts again from `values`, as of `ownTick`. */
  private replay(id: number, values: readonly unknown[], ownTick: number): EntityState {
    const state = new EntityState(
      id,
      this.game.schema.avatar,
      [...values],
      Number.NEGATIVE_INFINITY,
    );
    this.state = state;
    this.tick = Math.max(this.tick, ownTick);
    let last = this.settledInput;
    for (
      let tick = Math.max(ownTick, this.tick - this.maxReplayTicks) + 1;
      tick <= this.tick;
      tick++
    ) {
      const input = this.inputs.get(tick);
      last = input ?? last;
      this.run(tick, input ?? restingInput(this.game.schema.input, last), !input, true);
    }
    return state;
  }

  private run(
    tick: number,
    input: Values,
    guessed: boolean,
    replaying: boolean,
  ): readonly Action[] {
    const { state, mover } = this;
    if (!state || !mover) return [];
    const { values, actions } = mover.run(
      state.values,
      { tick, input, guessed },
      replaying,
      this.onError,
    );
    for (const field of state.type.slotsIn(mover.predictedMask)) {
      if (state.set(field, values[field.index], tick)) this.changedTick = tick;
    }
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
