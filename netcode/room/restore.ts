/** Puts a checkpoint's entities, jobs and players' places into a room that has not run yet. */

import type { Checkpoint } from '../migration/format/open.js';
import type { SavedEntity } from '../migration/format/world-records.js';
import { Replica } from '../replication/replica.js';
import type { RoomEntities } from './room-entities.js';
import type { Session } from './session.js';

export function restoreWorld(
  checkpoint: Checkpoint,
  entities: RoomEntities,
  sessions: ReadonlyMap<number, Session>,
): void {
  const { world, publisher } = entities;
  const { tick } = checkpoint;
  const add = ({ id, type, values, spawnTick }: SavedEntity): Replica => {
    const entity = new Replica(id, type, values, spawnTick);
    world.add(entity);
    return entity;
  };
  const living = checkpoint.entities.map((saved) => {
    const entity = add(saved);
    sessions.get(saved.ownerId)?.take(entity);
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
  for (const { id, eyeId, timeline } of checkpoint.players) {
    sessions.get(id)?.restore(timeline, entities.find(eyeId));
  }

  // `move` sees only what is in view, so views come before the first tick. What was spawned for
  // that tick stays new until after it, as it would have.
  for (const entity of living) if (entity.spawnTick <= tick) entities.mark(entity);
  publisher.publish(tick);
  for (const entity of living) if (entity.spawnTick > tick) entities.mark(entity);
}
