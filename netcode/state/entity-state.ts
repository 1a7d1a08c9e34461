/** An entity's values, now and in the recent past. The authority and clients keep the same thing. */
import type { EntityType } from '../schema/entity-type.js';
import type { FieldInfo } from '../schema/record-type.js';
import { Track } from './track.js';

/** A change with no time to glide in is held until this much before its tick. */
export const INSTANT = 1e-3;

export class EntityState {
  isDespawned = false;
  despawnTick = Number.POSITIVE_INFINITY;
  /** The owning player, or 0. */
  ownerId = 0;
  /** An avatar lives at the tick of its last input, which may be behind the room's. */
  ownTick: number | undefined;
  /** Whether it is in its world's `recent`. */
  isRecent = false;
  /** Only for fields that changed lately, so that an idle entity has none. */
  private tracks: (Track | undefined)[] | undefined;

  constructor(
    readonly id: number,
    readonly type: EntityType,
    protected readonly stored: unknown[],
    readonly spawnTick: number,
  ) {}

  /** By slot, and undefined where a field is hidden from this side. */
  get values(): unknown[] {
    return this.stored;
  }

  existsAt(tick: number): boolean {
    return this.spawnTick <= tick && (tick < this.despawnTick || !this.isDespawned);
  }

  trackOf(field: FieldInfo): Track | undefined {
    return this.tracks?.[field.index];
  }

  /** Of its last change, if that is in its history. */
  lastTickOf(field: FieldInfo): number | undefined {
    return this.trackOf(field)?.lastTick;
  }

  /** Returns whether the value differs from the one before. */
  set({ index, codec }: FieldInfo, value: unknown, tick: number, heldUntil = tick - 1): boolean {
    const before = this.values[index];
    if (codec.equals(before, value)) return false;
    this.tracks ??= new Array(this.values.length);
    const track = this.tracks[index];
    if (track) track.add(value, tick, heldUntil);
    else this.tracks[index] = new Track(before, value, tick, heldUntil);
    this.values[index] = value;
    return true;
  }

  /** With no past: the field has just been hidden or shown. */
  reset({ index }: FieldInfo, value: unknown): void {
    this.values[index] = value;
    if (this.tracks) this.tracks[index] = undefined;
  }

  /** The value at the end of `tick`, or part of the way to the next. */
  at(field: FieldInfo, tick: number): unknown {
    const track = this.trackOf(field);
    return track ? track.at(tick, field.codec.continuous) : this.values[field.index];
  }

  /** Drops history from before `tick`, and returns whether any is left. */
  forget(tick: number): boolean {
    const { tracks = [] } = this;
    let isLeft = false;
    for (let slot = 0; slot < tracks.length; slot++) {
      const track = tracks[slot];
      if (track && track.lastTick > tick) {
        track.forget(tick);
        isLeft = true;
      } else {
        tracks[slot] = undefined;
      }
    }
    if (!isLeft) this.tracks = undefined;
    return isLeft;
  }

  /** It is despawned, and has left the history. */
  onForgotten(): void {}
}
