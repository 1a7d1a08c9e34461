/** Turns snapshots and predictions into what the player sees, at any moment. */

import type { EntityRecord } from '../../protocol/record-reader.js';
import type { FieldInfo } from '../../schema/record-type.js';
import type { Schema } from '../../schema/schema.js';
import type { PredictedEntity } from '../../simulation/predicted-entity.js';
import { DrawClock } from '../clock/draw-clock.js';
import type { Prediction } from '../prediction/prediction.js';
import { Easing } from './easing.js';
import type { RemoteEntities } from './remote-entities.js';
import { Scene } from './scene.js';

/** One instant on each of a client's clocks. */
export interface Instant {
  readonly nowMs: number;
  readonly roomTimeMs: number;
  /** The input clock's reading. */
  readonly inputTick: number;
}

export class Playback {
  clock: DrawClock;
  private easings = new WeakMap<PredictedEntity, Easing>();
  private ownReached = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly schema: Schema,
    private readonly remote: RemoteEntities,
    private readonly prediction: Prediction,
  ) {
    this.clock = this.newClock();
  }

  /** A new connection's snapshots follow. */
  restart(isAhead: boolean): void {
    this.clock = this.newClock();
    if (isAhead) this.ownReached = Number.NEGATIVE_INFINITY;
  }

  /** The avatar is drawn between its last two predicted ticks. */
  ownTickAt(instant: Instant): number {
    this.ownReached = this.peekOwnTick(instant);
    return this.ownReached;
  }

  /** How far the others would be drawn behind the avatar. It moves neither clock. */
  viewDelayMs(instant: Instant): number {
    const ticks = this.peekOwnTick(instant) - this.clock.peek(instant.roomTimeMs);
    return Number.isFinite(ticks) ? ticks * this.schema.tickMs : 0;
  }

  addSnapshot(records: readonly EntityRecord[], tick: number, instant: Instant): void {
    const { nowMs, roomTimeMs } = instant;
    const isNew = tick > this.remote.tick;
    this.remote.apply(records, tick, this.clock.tickAt(roomTimeMs), nowMs);
    if (isNew) this.clock.onSnapshot(tick, roomTimeMs, this.maxDelayMs(instant));
  }

  /** The tick that the others are drawn at, and how much further behind the late avatars are. */
  viewTimeAt(roomTimeMs: number): { tick: number; behindMs: Map<number, number> } {
    const { playheads } = this.remote;
    const tick = this.clock.tickAt(roomTimeMs);
    const behindMs = new Map<number, number>();
    for (const entity of playheads.entities) {
      const behind = tick - playheads.tickOf(entity, tick);
      if (entity.type === this.schema.avatar && behind > 0)
        behindMs.set(entity.id, behind * this.schema.tickMs);
    }
    return { tick, behindMs };
  }

  /** Eases out whatever `change` does to the predicted entities on screen. */
  smooth<Result>(instant: Instant, change: () => Result): Result {
    const { smoothingMs } = this.schema.settings;
    const tick = this.ownTickAt(instant);
    const finishers = Array.from(this.prediction.entities.values(), (entity) => {
      const { type } = entity.state;
      const easing =
        this.easings.get(entity) ?? new Easing(smoothingMs === 'snap' ? 0 : smoothingMs);
      this.easings.set(entity, easing);
      const read = (field: FieldInfo): unknown => entity.state.at(field, tick);
      return easing.across(type.slotsIn(type.continuousMask), read, instant.nowMs);
    });
    const result = change();
    for (const finish of finishers) finish();
    return result;
  }

  snap<Result>(change: () => Result): Result {
    this.easings = new WeakMap();
    return change();
  }

  frame(instant: Instant): Scene {
    const { remote, prediction } = this;
    const { entities } = prediction;
    const { nowMs } = instant;
    const drawTick = this.clock.tickAt(instant.roomTimeMs);
    const ownTick = this.ownTickAt(instant);
    return new Scene(this.schema, remote.world, entities, {
      isLatest: false,
      shows: (entity) => entity.existsAt(drawTick),
      valueOf: (entity, field) => {
        const predicted = entities.get(entity.id);
        if (!predicted) return remote.drawn(entity, field, drawTick, nowMs);
        // Only what can glide is drawn a moment late.
        if (!field.codec.continuous) return entity.values[field.index];
        const value = entity.at(field, ownTick);
        return this.easings.get(predicted)?.apply(field, value, nowMs) ?? value;
      },
      // The player runs into a door at their own tick, so that is when it must be seen to close.
      effectTickOf: (entity) =>
        entity.type === this.schema.avatar && !entities.has(entity.id)
          ? remote.playheads.tickOf(entity, drawTick)
          : prediction.tick,
    });
  }

  /** With `tick`, values are as they were then. */
  latest(tick?: number): Scene {
    const { prediction } = this;
    return new Scene(this.schema, this.remote.world, prediction.entities, {
      isLatest: tick === undefined,
      shows: (entity) => !entity.isDespawned,
      valueOf: (entity, field) =>
        tick === undefined ? entity.values[field.index] : entity.at(field, tick),
      effectTickOf: () => tick ?? prediction.tick,
    });
  }

  /** Others are not drawn further back than the room will rewind for an action, which goes with the next tick. */
  private maxDelayMs({ inputTick, roomTimeMs }: Instant): number {
    const { actions, settings, tickMs } = this.schema;
    const leadMs = (inputTick + 1) * tickMs - roomTimeMs;
    const isRewound =
      actions.items.length > 0 && settings.maxRewindMs > 0 && Number.isFinite(leadMs);
    return isRewound ? settings.maxRewindMs - leadMs : Number.POSITIVE_INFINITY;
  }

  private peekOwnTick({ inputTick }: Instant): number {
    return Math.max(this.ownReached, Math.min(inputTick - 1, this.prediction.tick));
  }

  private newClock(): DrawClock {
    const { tickMs, ticksPerSnapshot } = this.schema;
    return new DrawClock(tickMs, ticksPerSnapshot * tickMs);
  }
}
