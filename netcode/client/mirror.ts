/** A client's copy of the other entities, and where each is drawn between snapshots. */
import type { FieldInfo } from '../game/record-type.js';
import type { Schema } from '../game/schema.js';
import type { EntityRecord, StateRecord } from '../replication/entity-record.js';
import { EntityState, INSTANT } from '../world/entity-state.js';
import { World } from '../world/world.js';
import { Easing } from './easing.js';

const EXTRAPOLATION_EASING_MS = 150;
const UPKEEP_MS = 500;

/** Another player's avatar that has been waiting for inputs is drawn behind the rest. */
interface Playhead {
  /** How far its values are behind the newest snapshot, in ticks. */
  lag: number;
  /** How far it was drawn behind the rest, and when. It catches up at twice the speed. */
  behind: number;
  sinceTick: number;
}

export class Mirror {
  readonly world = new World();
  /** Of the newest snapshot. */
  tick = Number.NEGATIVE_INFINITY;
  private readonly playheads = new Map<EntityState, Playhead>();
  private readonly easings = new WeakMap<EntityState, Easing>();
  /** Those in the newest snapshot, which alone can be extrapolated. */
  private moving: EntityState[] = [];
  private forgotAtTick = Number.NEGATIVE_INFINITY;

  constructor(private readonly schema: Schema) {}

  apply(records: readonly EntityRecord[], tick: number, drawTick: number, nowMs: number): void {
    const changed = records.flatMap(({ id }) => this.world.find(id) ?? []);
    const wasExtrapolating = drawTick > this.tick;
    const finishers = wasExtrapolating
      ? [...new Set([...this.moving, ...changed])].map((entity) =>
          this.ease(entity, drawTick, nowMs),
        )
      : [];
    for (const [entity, playhead] of this.playheads) {
      playhead.behind = drawTick - this.tickOf(entity, drawTick);
      playhead.sinceTick = drawTick;
      if (entity.isDespawned || (playhead.lag === 0 && playhead.behind <= 0)) {
        this.playheads.delete(entity);
      }
    }

    for (const record of records) this.applyRecord(record, tick, drawTick);
    this.tick = tick;
    this.moving = changed;
    for (const finish of finishers) finish();
    if (tick - this.forgotAtTick >= UPKEEP_MS / this.schema.tickMs) {
      this.forgotAtTick = tick;
      this.world.forget(Math.min(tick, drawTick) - this.schema.historyTicks);
    }
  }

  /** The moment of the entity's own life that is on screen. */
  tickOf(entity: EntityState, drawTick: number): number {
    const playhead = this.playheads.get(entity);
    if (!playhead) return drawTick;
    const { lag, behind, sinceTick } = playhead;
    // While it stays late, it keeps its distance: closing up would only make it stop and start.
    const stillBehind = Math.max(Math.min(lag, behind), behind - (drawTick - sinceTick));
    return Math.min(drawTick - stillBehind, lag > 0 ? this.tick - lag : drawTick);
  }

  drawn(entity: EntityState, field: FieldInfo, drawTick: number, nowMs: number): unknown {
    const value = this.sample(entity, field, drawTick);
    return this.easings.get(entity)?.apply(field, value, nowMs) ?? value;
  }

  private sample(entity: EntityState, field: FieldInfo, drawTick: number): unknown {
    const tick = this.tickOf(entity, drawTick);
    const track = entity.trackOf(field);
    const { continuous } = field.codec;
    const isPastNews = track && tick > this.tick && track.lastTick === this.tick;
    return isPastNews && continuous ? track.extrapolate(tick, continuous) : entity.at(field, tick);
  }

  private ease(entity: EntityState, drawTick: number, nowMs: number): () => void {
    const { type } = entity;
    const easing = this.easings.get(entity) ?? new Easing(EXTRAPOLATION_EASING_MS);
    this.easings.set(entity, easing);
    const teleportTick = entity.values[type.teleport.index];
    const read = (field: FieldInfo): unknown => this.sample(entity, field, drawTick);
    const finish = easing.across(type.slotsIn(type.continuousMask), read, nowMs);
    return () => (entity.values[type.teleport.index] === teleportTick ? finish() : easing.clear());
  }

  private applyRecord(record: EntityRecord, tick: number, drawTick: number): void {
    let entity = this.world.find(record.id);
    if (record.kind === 'despawn') {
      if (entity && !entity.isDespawned) this.world.despawn(entity, record.tick);
      return;
    }
    if (entity) {
      this.update(entity, record, tick);
    } else if (record.kind === 'spawn') {
      entity = new EntityState(record.id, record.type, [...record.values], record.tick);
      // A client knows only whether it is the owner.
      entity.ownerId = record.owned ? 1 : 0;
      this.world.add(entity);
    }
    const playhead = entity && this.playheads.get(entity);
    if (playhead) playhead.lag = record.lag;
    else if (entity && record.lag > 0) {
      this.playheads.set(entity, { lag: record.lag, behind: 0, sinceTick: drawTick });
    }
  }

  private update(entity: EntityState, record: StateRecord, snapshotTick: number): void {
    const { type, mask, lag, path, values } = record;
    const { index } = type.teleport;
    const teleported = values[index] !== undefined && values[index] !== entity.values[index];
    const tick = snapshotTick - lag;
    // No news is news: the last snapshot to arrive showed that it had not changed until then.
    const unchangedUntil = this.tick - (this.playheads.get(entity)?.lag ?? 0);
    for (const field of type.slotsIn(mask)) {
      const value = values[field.index];
      let heldUntil = unchangedUntil;
      if (teleported) {
        const jumpTick = Math.max(Math.min(values[index] as number, tick), heldUntil + 2 * INSTANT);
        this.world.set(entity, field, value, jumpTick, jumpTick - INSTANT);
        continue;
      }
      for (const waypoint of field.codec.continuous ? path : []) {
        if (waypoint.tick <= heldUntil) continue;
        this.world.set(entity, field, waypoint.values[field.index], waypoint.tick, heldUntil);
        heldUntil = waypoint.tick;
      }
      this.world.set(entity, field, value, tick, heldUntil);
    }
    if (teleported) this.playheads.delete(entity);
  }
}
