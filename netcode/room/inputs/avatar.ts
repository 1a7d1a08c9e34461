/** A player's avatar on the authority: its steps, and enough of its past to run them again. */
import type { Replica } from '../../replication/replica.js';
import type { FieldInfo } from '../../schema/record-type.js';
import { MAX_TICK, type Spans, spanAt, spansForRules } from '../../schema/spans.js';
import { type Action, type Move, Mover, type Step } from '../../simulation/mover.js';
import { PredictedEntity } from '../../simulation/predicted-entity.js';
import type { Visibility } from '../../simulation/world-view.js';
import type { RoomEntities } from '../room-entities.js';

/** An error can take a while to grow past the tolerance, so its cause is looked for this far back. */
export const LOOK_BACK_MS = 1000;

const ALWAYS: Spans = [[0, MAX_TICK]];

export class Avatar extends PredictedEntity<Replica> {
  /** Its own tick at the last snapshot. */
  publishedTick: number | undefined;
  /** By slot, the tick of the last write from outside `move`. */
  readonly writtenAt: (number | undefined)[] = [];
  /** Set while one of its own actions runs: how late that input is. */
  actingLateTicks: number | undefined;
  /** By slot, that figure, where an effect was last set by its own action. */
  private readonly ownWriteLateTicks: (number | undefined)[] = [];
  /** A ring, by tick. */
  private readonly steps: (Step | undefined)[];
  /** How far others have lately drawn it behind the rest, and the room's tick when they have caught up. */
  private drawnLate = { ticks: 0, untilTick: 0 };
  private rerunner: Mover | undefined;

  constructor(
    private readonly entities: RoomEntities,
    state: Replica,
    private readonly visibility: Visibility,
  ) {
    super(state, moverOf(entities, state, visibility));
    this.steps = new Array(entities.game.schema.ticks(2 * LOOK_BACK_MS));
  }

  override move(step: Step): Move {
    const { entities } = this;
    this.steps[step.tick % this.steps.length] = step;
    entities.lockedBy = 'move';
    const move = super.move(step, false);
    entities.lockedBy = undefined;
    if (step.tick >= entities.tick) return move;
    this.noteLateness(entities.tick - step.tick);
    return move.actions.length > 0 ? { ...move, actions: this.stillPossible(move, step) } : move;
  }

  override commit(move: Move, tick: number): void {
    this.state.ownTick = tick;
    super.commit(move, tick);
  }

  protected override write(field: FieldInfo, value: unknown, tick: number): void {
    if (this.entities.commit(this.state, field, value, tick)) this.onChanged(field, tick);
  }

  /** By a rule, even to what it was: two late actions of one tick start the same span. */
  onEffectSet({ index }: FieldInfo): void {
    this.ownWriteLateTicks[index] = this.actingLateTicks;
  }

  /** Only a change that others can see counts. */
  onChanged({ bit }: FieldInfo, tick: number): void {
    if (bit & this.state.type.othersMask) this.changedTick = tick;
  }

  /** The most that another's screen can have had it behind the rest, for a shot that arrives now. */
  drawnLateTicks(roomTick: number): number {
    const { ticks, untilTick } = this.drawnLate;
    return Math.max(
      0,
      roomTick - (this.state.ownTick ?? roomTick),
      Math.min(ticks, untilTick - roomTick),
    );
  }

  /** Its values after those ticks have run again, in a world that stands still from `worldTick` on. */
  rerun(afterTick: number, upToTick: number, worldTick: number): readonly unknown[] {
    const { state, steps } = this;
    let values: readonly unknown[] = state.type.slots.map((field) =>
      field.bit & this.mover.predictedMask ? state.at(field, afterTick) : state.values[field.index],
    );
    for (let tick = afterTick + 1; tick <= upToTick; tick++) {
      const step = steps[tick % steps.length];
      if (step?.tick === tick)
        ({ values } = this.replay(values, step, Math.min(tick - 1, worldTick)));
    }
    return values;
  }

  /**
   * A late input may have been made up after its sender saw a stun. So it acts as it
   * would have with the effects that rules have started since.
   */
  private stillPossible({ actions }: Move, step: Step): readonly Action[] {
    const { state, entities, writtenAt } = this;
    const { schema } = entities.game;
    const sinceTick = step.tick - schema.ticks(schema.settings.maxNoticeMs);
    const isNews = ({ index }: FieldInfo): boolean => {
      const spans = state.values[index] as Spans;
      const lateTicks = this.ownWriteLateTicks[index];
      // What its own action started, such as a cooldown, holds as if that had come on time.
      const holdsNow =
        lateTicks === undefined
          ? (spanAt(spansForRules(spans), entities.writeTick + 1) ?? spanAt(spans, entities.tick))
          : spanAt(spans, step.tick + lateTicks);
      return (
        (writtenAt[index] ?? sinceTick - 1) >= sinceTick &&
        holdsNow !== undefined &&
        !spanAt(spans, step.tick)
      );
    };
    const news = state.type.slotsIn(state.type.effectMask & this.mover.readMask).filter(isNews);
    if (news.length === 0) return actions;
    const values = state.values.slice();
    for (const { index } of news) values[index] = ALWAYS;
    const possible = this.replay(values, step, step.tick - 1).actions;
    const isAmong = (others: readonly Action[], { type }: Action): boolean =>
      others.some((other) => other.type === type);
    const kept = actions.filter((action) => isAmong(possible, action));
    const instead = possible.filter((action) => !isAmong(actions, action));
    return [...kept, ...instead].slice(0, actions.length);
  }

  /** Others catch up on it at twice the speed, from when they hear of it. */
  private noteLateness(lateTicks: number): void {
    const { tick, game } = this.entities;
    const untilTick = tick + lateTicks + game.schema.ticks(game.schema.settings.maxRewindMs);
    if (untilTick <= this.drawnLate.untilTick) return;
    this.drawnLate = { ticks: Math.max(lateTicks, this.drawnLateTicks(tick) - 1), untilTick };
  }

  private replay(values: readonly unknown[], step: Step, worldTick: number): Move {
    const { entities } = this;
    this.rerunner ??= moverOf(entities, this.state, this.visibility);
    entities.lockedBy = 'move';
    const move = this.rerunner.run(values, step, true, worldTick);
    entities.lockedBy = undefined;
    return move;
  }
}

function moverOf({ game, past }: RoomEntities, state: Replica, visibility: Visibility): Mover {
  return new Mover(game, past, state.id, { playerId: state.ownerId, visibility });
}
