/** A player's avatar on the authority: its steps, and enough of its past to explain a misprediction. */

import type { Replica } from '../../replication/replica.js';
import type { FieldInfo } from '../../schema/record-type.js';
import { type Move, Mover, type Step } from '../../simulation/mover.js';
import type { Visibility } from '../../simulation/world-view.js';
import type { RoomEntities } from '../room-entities.js';

/** An error can take a while to grow past the tolerance, so its cause is looked for this far back. */
export const LOOK_BACK_MS = 1000;

export class Avatar {
  readonly mover: Mover;
  /** Its own tick at the last snapshot. */
  publishedTick: number | undefined;
  /** The last tick on which it changed in a way that others can see. */
  changedTick = 0;
  /** By slot, the tick of the last write from outside `move`. */
  readonly writtenAt: (number | undefined)[] = [];
  /** A ring, by tick. */
  private readonly steps: (Step | undefined)[];

  constructor(
    private readonly entities: RoomEntities,
    readonly state: Replica,
    private readonly visibility: Visibility,
  ) {
    this.mover = this.newMover();
    this.steps = new Array(entities.game.schema.ticks(2 * LOOK_BACK_MS));
  }

  run(step: Step, onError: (error: unknown) => void): Move {
    const { entities, state, mover } = this;
    const errors: unknown[] = [];
    this.steps[step.tick % this.steps.length] = step;
    entities.lockedBy = 'move';
    const move = mover.run(state.values, step, false, (error) => errors.push(error));
    entities.lockedBy = undefined;
    state.ownTick = step.tick;
    for (const field of state.type.fields) {
      if (!(field.bit & mover.predictedMask)) continue;
      if (entities.commit(state, field, move.values[field.index], step.tick))
        this.onChanged(field, step.tick);
    }
    errors.forEach(onError);
    return move;
  }

  onChanged({ bit }: FieldInfo, tick: number): void {
    if (bit & this.state.type.othersMask) this.changedTick = tick;
  }

  /** Runs those ticks again: as they were, and with the world held at `knownTick`. */
  examine(
    afterTick: number,
    upToTick: number,
    knownTick: number,
  ): { repeats: boolean; dependsOnWorld: boolean } {
    const rerun = (latestWorldTick: number): readonly unknown[] => {
      const { state, steps } = this;
      const mover = this.newMover();
      let values: readonly unknown[] = state.type.slots.map((field) =>
        field.bit & this.mover.predictedMask
          ? state.at(field, afterTick)
          : state.values[field.index],
      );
      for (let tick = afterTick + 1; tick <= upToTick; tick++) {
        const step = steps[tick % steps.length];
        if (step?.tick !== tick) continue;
        ({ values } = mover.run(values, step, true, () => {}, Math.min(tick - 1, latestWorldTick)));
      }
      return values;
    };
    const same = (a: readonly unknown[], b: readonly unknown[]): boolean =>
      this.state.type.fields.every(({ codec, index }) => codec.equals(a[index], b[index]));

    this.entities.lockedBy = 'move';
    const actual = rerun(upToTick);
    const findings = {
      repeats: same(actual, rerun(upToTick)),
      dependsOnWorld: !same(actual, rerun(knownTick)),
    };
    this.entities.lockedBy = undefined;
    return findings;
  }

  private newMover(): Mover {
    const { entities, state, visibility } = this;
    return new Mover(entities.game, entities.past, state.id, {
      playerId: state.ownerId,
      visibility,
    });
  }
}
