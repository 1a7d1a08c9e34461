/** Puts a checkpoint's seats, entities and jobs into a room that has not run yet. */
import { expired } from '../../transport/errors.js';
import { Replica } from '../replication/replica.js';
import type { Authority } from './authority.js';
import type { Checkpoint, SavedEntity, SavedSeat } from './saved-room.js';
import { Seat } from './seat.js';

/** A seat that had a connection is held for `graceMs`. */
export function restoreRoom(room: Authority, checkpoint: Checkpoint, graceMs: number): void {
  const { entities, seats, lifecycle } = room;
  const { world, publisher } = entities;
  const { tick } = checkpoint;
  room.random.state = checkpoint.randomState;
  room.nextPlayerId = checkpoint.nextPlayerId;
  for (const saved of checkpoint.seats)
    lifecycle.add(seatOf(room, saved, tick + room.schema.ticks(graceMs)));

  const add = ({ id, type, values, spawnTick }: SavedEntity): Replica => {
    const entity = new Replica(id, type, values, spawnTick);
    world.add(entity);
    return entity;
  };
  const living = checkpoint.entities.map((saved) => {
    const entity = add(saved);
    seats.get(saved.ownerId)?.take(entity);
    return entity;
  });
  for (const { id, despawned, tracks } of checkpoint.past) {
    const entity = despawned ? add(despawned.entity) : (world.find(id) as Replica);
    for (const { field, points } of tracks) world.setHistory(entity, field, points);
    if (despawned) {
      entity.ownerId = despawned.entity.ownerId;
      world.despawn(entity, despawned.tick);
    }
  }
  entities.count = living.length;
  entities.nextId = checkpoint.nextEntityId;
  entities.jobs.restore(checkpoint.jobs, checkpoint.nextJobId);
  for (const { id, eyeId, timeline, heldUntilTick } of checkpoint.seats) {
    const seat = seats.get(id) as Seat;
    seat.timeline.restore(timeline);
    if (heldUntilTick !== undefined) seat.timeline.close();
    if (seat.avatar) seat.avatar.state.ownTick = timeline.tick;
    seat.lookFrom(entities.find(eyeId));
  }

  // `move` sees only what is in view, so views come before the first tick, though after the derived
  // state that `relevant` may read. What was spawned for that tick stays new until after it, as it would have.
  for (const entity of living) if (entity.spawnTick <= tick) entities.marks.mark(entity);
  lifecycle.whenOpen(() => {
    publisher.publish(tick);
    for (const entity of living) if (entity.spawnTick > tick) entities.marks.mark(entity);
  });

  for (const { id, ending } of checkpoint.seats) {
    const seat = seats.get(id) as Seat;
    if (ending === 'freed') lifecycle.free(seat);
    else if (ending) lifecycle.leave(seat, ending, expired());
  }
}

function seatOf(room: Authority, saved: SavedSeat, graceEndTick: number): Seat {
  const { heldUntilTick } = saved;
  const seat = new Seat(room, saved.id, saved.token, saved);
  seat.messages.restore(saved.messages);
  seat.wentBack = saved.wentBack;
  seat.isAway = saved.isAway;
  seat.expiry =
    heldUntilTick === undefined
      ? { tick: graceEndTick, reason: 'timed-out' }
      : { tick: heldUntilTick, reason: 'left' };
  if (saved.ending !== 'freed') seat.admit();
  return seat;
}
