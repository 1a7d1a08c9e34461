/** One tick for a set of predicted entities. The room runs it for every player's, and a client for its own. */
import type { Action, Step } from './mover.js';
import type { PredictedEntity } from './predicted-entity.js';

export interface Turn {
  readonly entity: PredictedEntity;
  readonly step: Step;
}

export interface TickListener<Of extends Turn = Turn> {
  onAction(action: Action, turn: Of): void;
  onError(error: unknown): void;
}

/** Every move, then their changes, then their actions. So the order of `turns` decides nothing. */
export function simulateTick<Of extends Turn>(
  turns: readonly Of[],
  replaying: boolean,
  listener: TickListener<Of>,
): void {
  const moved = turns.map((turn) => ({ turn, move: turn.entity.move(turn.step, replaying) }));
  for (const { turn, move } of moved) turn.entity.commit(move, turn.step.tick);
  const eventful = moved.filter(({ move }) => move.failure || move.actions.length > 0);
  for (const { turn, move } of eventful.sort((a, b) => lotOf(a.turn) - lotOf(b.turn))) {
    if (move.failure) listener.onError(move.failure.error);
    for (const action of move.actions) listener.onAction(action, turn);
  }
}

/** Decides who is first where two want the same thing. It draws nothing from the game's own random numbers. */
function lotOf({ entity, step }: Turn): number {
  const mix = (bits: number): number => Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  return mix(mix(mix(step.tick) + entity.state.ownerId)) >>> 1;
}
