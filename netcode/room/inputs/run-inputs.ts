/** The first part of a room's tick: it hands the simulation each input that is ready. */
import { simulateTick, type TickListener, type Turn } from '../../simulation/tick.js';
import type { Seat } from '../seats/seat.js';
import type { Avatar } from './avatar.js';
import type { TimelineStep } from './input-timeline.js';

export interface PlayersTurn extends Turn {
  readonly seat: Seat;
  readonly entity: Avatar;
  readonly step: TimelineStep;
}

/** Late inputs come first, a tick at a time. */
export function runInputs(
  seats: ReadonlyMap<number, Seat>,
  roomTick: number,
  listener: TickListener<PlayersTurn>,
): void {
  let firstTick = Number.POSITIVE_INFINITY;
  for (const seat of seats.values())
    if (isReady(seat, roomTick)) firstTick = Math.min(firstTick, seat.timeline.tick + 1);

  for (let tick = firstTick; tick <= roomTick; tick++) {
    const turns: PlayersTurn[] = [];
    for (const seat of seats.values()) {
      if (seat.avatar && seat.timeline.tick < tick && isReady(seat, roomTick))
        turns.push({ seat, entity: seat.avatar, step: seat.timeline.take() });
    }
    simulateTick(turns, false, listener);
  }
}

function isReady({ isPlaying, avatar, timeline }: Seat, roomTick: number): boolean {
  return isPlaying && avatar !== undefined && timeline.isReady(roomTick);
}
