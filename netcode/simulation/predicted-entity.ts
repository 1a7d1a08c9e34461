/** An entity whose rule both the room and a client run, a tick at a time. */
import type { FieldInfo } from '../schema/record-type.js';
import type { EntityState } from '../state/entity-state.js';
import type { Move, Mover, Step } from './mover.js';

export class PredictedEntity<State extends EntityState = EntityState> {
  /** The last tick on which it changed. */
  changedTick = 0;

  constructor(
    public state: State,
    readonly mover: Mover,
  ) {}

  /** Runs its rule on its present values, and changes nothing yet. */
  move(step: Step, replaying: boolean): Move {
    return this.mover.run(this.state.values, step, replaying);
  }

  commit({ values }: Move, tick: number): void {
    const { state, mover } = this;
    for (const field of state.type.fields)
      if (field.bit & mover.predictedMask) this.write(field, values[field.index], tick);
  }

  protected write(field: FieldInfo, value: unknown, tick: number): void {
    if (this.state.set(field, value, tick)) this.changedTick = tick;
  }
}
