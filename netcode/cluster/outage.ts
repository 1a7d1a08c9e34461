/** Looks after the rooms that stand still because this process has lost the store. */
import { isDedicated, type LeasedRoom } from './leased-room.js';
import type { Member } from './member.js';

/** Time for a client to go round all the addresses that it knows. */
const LOOK_ELSEWHERE_EVERY_MS = 5000;

export class Outage {
  private readonly stillSinceMs = new WeakMap<LeasedRoom, number>();

  constructor(private readonly member: Member) {}

  /** Call it once a beat. */
  update(nowMs: number): void {
    const { member, stillSinceMs } = this;
    const { directory, log } = member.parts;
    for (const room of directory.rooms.filter(isDedicated)) {
      const lease = member.leases.get(room.code);
      const sinceMs = stillSinceMs.get(room) ?? nowMs;
      if (member.isInTouch || !lease || lease.mayRun(nowMs) || room.closeReason) {
        stillSinceMs.delete(room);
      } else if (lease.state === 'running' && lease.isPastOutage(nowMs)) {
        log.error(
          { room: room.code },
          'The room directory has been away too long, so a room is closed.',
        );
        room.close('server-closed');
      } else if (nowMs - sinceMs >= LOOK_ELSEWHERE_EVERY_MS) {
        // The few who still hear this process would never find a room that has gone on without it.
        room.dropLinks();
        stillSinceMs.set(room, nowMs);
      } else {
        stillSinceMs.set(room, sinceMs);
      }
    }
  }
}
