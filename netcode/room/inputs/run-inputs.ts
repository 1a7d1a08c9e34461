/** The first part of a tick: every avatar's `move`, and then what those moves do to others. */

import type { Replica } from '../../replication/replica.js';
import type { Action } from '../../simulation/mover.js';
import type { RuleRunner } from '../rules/rule-runner.js';
import type { Seat } from '../seats/seat.js';
import type { TimelineStep } from './input-timeline.js';

interface Acting {
  readonly seat: Seat;
  readonly actor: Replica;
  readonly step: TimelineStep;
  readonly actions: readonly Action[];
}

/** Late inputs come first, a tick at a time. No action runs between two moves of one tick. */
export function runInputs(
  seats: ReadonlyMap<number, Seat>,
  roomTick: number,
  rules: RuleRunner,
): void {
  const isReady = ({ isPlaying, avatar, timeline }: Seat): boolean =>
    isPlaying && avatar !== undefined && timeline.isReady(roomTick);
  let firstTick = roomTick;
  for (const seat of seats.values())
    if (isReady(seat)) firstTick = Math.min(firstTick, seat.timeline.tick + 1);

  for (let tick = firstTick; tick <= roomTick; tick++) {
    const acting: Acting[] = [];
    for (const seat of seats.values()) {
      if (!seat.avatar || seat.timeline.tick >= tick || !isReady(seat)) continue;
      const step = seat.timeline.take();
      const actions = rules.move(seat.avatar, step);
      if (actions.length > 0) acting.push({ seat, actor: seat.avatar.state, step, actions });
    }
    acting.sort((a, b) => lotOf(tick, a.seat.id) - lotOf(tick, b.seat.id));
    for (const { seat, actor, step, actions } of acting) {
      for (const action of actions) if (seat.isPlaying) rules.act(seat, actor, action, step);
    }
  }
}

/** Decides who is first where two want the same thing. It draws nothing from the game's own random numbers. */
function lotOf(tick: number, playerId: number): number {
  const mix = (bits: number): number => Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  return mix(mix(mix(tick) + playerId)) >>> 1;
}
