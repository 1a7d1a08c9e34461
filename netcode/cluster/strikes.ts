/** What becomes of a room whose owners keep hanging or dying. */
import type { Found, RoomRecord } from './store/store.js';

export type Strikes = Pick<RoomRecord, 'hangs' | 'crashes'>;

/** A room that has run for this long is not what its earlier owners died of. */
export const CRASHES_COUNT_MS = 60_000;

/** A hang names its room. A crash counts against all that the process had, so it takes more. */
const TO_CLOSE: Strikes = { hangs: 2, crashes: 4 };
/** Even its last rules stop the process. */
const TO_DROP: Strikes = { hangs: 3, crashes: 7 };

/** With the loss of its last owner, unless that let go of it or handed it to `taker`. */
export function strikesOf({ room, hasRunnerHung }: Found, taker: string): Strikes {
  const hasCrashed = room.runner === '' ? ![taker, ''].includes(room.owner) : !hasRunnerHung;
  return { hangs: room.hangs, crashes: room.crashes + Number(hasCrashed) };
}

export function verdictOn({ hangs, crashes }: Strikes): 'continue' | 'close' | 'drop' {
  const reaches = (limit: Strikes): boolean => hangs >= limit.hangs || crashes >= limit.crashes;
  if (reaches(TO_DROP)) return 'drop';
  return reaches(TO_CLOSE) ? 'close' : 'continue';
}
