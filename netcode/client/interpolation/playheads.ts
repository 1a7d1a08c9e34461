/**
 * Some entities are drawn behind the rest: an avatar that has been waiting for its inputs, and
 * whatever is updated less often than every snapshot. Each catches up at twice the speed.
 */
import type { EntityState } from '../../state/entity-state.js';

interface Playhead {
  /** How far its values are behind the newest snapshot, in ticks. */
  lag: number;
  /** It stays this far behind: closing up would only make it stop and start. */
  keep: number;
  /** How far behind it was at `sinceTick`. */
  behind: number;
  sinceTick: number;
  /** The tick of its newest values. */
  endTick: number;
}

export class Playheads {
  readonly #byEntity = new Map<EntityState, Playhead>();
  #snapshotTick = 0;

  get entities(): Iterable<EntityState> {
    return this.#byEntity.keys();
  }

  lagOf(entity: EntityState): number {
    return this.#byEntity.get(entity)?.lag ?? 0;
  }

  /** How long it may have no news, and still be moving. */
  intervalOf(entity: EntityState): number {
    return this.#byEntity.get(entity)?.keep ?? 0;
  }

  /** The moment of the entity's own life that is on screen. */
  tickOf(entity: EntityState, drawTick: number): number {
    const playhead = this.#byEntity.get(entity);
    if (!playhead) return drawTick;
    const { lag, keep, behind, sinceTick } = playhead;
    const stillBehind = Math.max(Math.min(keep, behind), behind - (drawTick - sinceTick));
    return Math.min(drawTick - stillBehind, lag > 0 ? this.#snapshotTick - lag : drawTick);
  }

  /** Call before a new snapshot's records are applied. */
  advance(snapshotTick: number, drawTick: number): void {
    for (const [entity, playhead] of this.#byEntity) {
      const tick = this.tickOf(entity, drawTick);
      playhead.behind = drawTick - tick;
      playhead.sinceTick = drawTick;
      const { lag, keep, endTick } = playhead;
      const hasEnded = tick >= endTick && this.#snapshotTick > endTick + keep;
      const isLevel = lag === 0 && (tick >= drawTick || hasEnded);
      if (isLevel || entity.isDespawned) this.#byEntity.delete(entity);
    }
    this.#snapshotTick = snapshotTick;
  }

  /** Its news is `lag` ticks old, waited `heldTicks` to be sent, and begins at `fromTick`. */
  onNews(
    entity: EntityState,
    lag: number,
    heldTicks: number,
    fromTick: number,
    drawTick: number,
  ): void {
    const known = this.#byEntity.get(entity);
    if (!known && lag === 0 && heldTicks === 0) return;
    // Going back to where held news begins does not show, since nothing had changed from then on.
    const goesBack = heldTicks > 0 && !(known && known.behind >= heldTicks);
    const behind = Math.max(known?.behind ?? 0, goesBack ? drawTick - fromTick : 0);
    const endTick = this.#snapshotTick - lag;
    this.#byEntity.set(entity, {
      lag,
      keep: lag + heldTicks,
      behind,
      sinceTick: drawTick,
      endTick,
    });
  }

  reset(entity: EntityState): void {
    this.#byEntity.delete(entity);
  }
}
