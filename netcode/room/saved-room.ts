/** A room as data: all that it needs to go on somewhere else. */
import type { EntityType } from '../game/entity-type.js';
import type { FieldInfo } from '../game/record-type.js';
import type { CloseReason, LeaveReason } from '../game/rules.js';
import type { SavedMessages } from '../protocol/message-stream.js';
import type { TrackPoint } from '../world/track.js';
import type { SavedJob } from './game-jobs.js';
import type { Identity } from './identity.js';
import type { SavedTimeline } from './input-timeline.js';
import type { RoomTerms } from './room-terms.js';
import type { Seat } from './seat.js';

const MAX_ROUTINE_MESSAGE_BYTES = 16 * 1024;

export interface SavedSeat extends Identity {
  readonly id: number;
  readonly token: string;
  /** What they look from, or 0. */
  readonly eyeId: number;
  readonly timeline: SavedTimeline;
  readonly messages: SavedMessages;
  readonly wentBack: boolean;
  readonly isAway: boolean;
  /** Their page has been closed, and the seat is held until then. */
  readonly heldUntilTick: number | undefined;
  /** They are owed an `onLeave` for that reason, or the seat is to be freed with no rule. */
  readonly ending: LeaveReason | 'freed' | undefined;
  /** What they own, as their `onLeave` finds it. */
  readonly ownedAtLeave?: readonly SavedEntity[];
}

/** All but the entities and jobs. */
export interface SavedRoom {
  readonly tick: number;
  readonly randomState: number;
  readonly nextEntityId: number;
  readonly nextJobId: number;
  readonly nextPlayerId: number;
  readonly seats: readonly SavedSeat[];
  readonly terms: RoomTerms;
  /** It has begun to close, and is owed its `onClose`. */
  readonly closeReason?: CloseReason;
}

export interface SavedEntity {
  readonly id: number;
  readonly type: EntityType;
  readonly ownerId: number;
  readonly spawnTick: number;
  readonly values: unknown[];
  /** A mask of the fields whose values another definition of the game did not have. */
  readonly lostFields?: number;
}

export interface SavedPast {
  readonly id: number;
  readonly type: EntityType;
  /** For one that has no record of its own any more. */
  readonly despawned: { readonly entity: SavedEntity; readonly tick: number } | undefined;
  readonly tracks: readonly { readonly field: FieldInfo; readonly points: TrackPoint[] }[];
}

/** The run of the room that a checkpoint is from. */
export interface Origin {
  readonly epoch: number | undefined;
  /** That run went no further. */
  readonly isFinal: boolean;
}

export interface Checkpoint extends SavedRoom {
  readonly origin: Origin;
  /** Both by id. */
  readonly entities: readonly SavedEntity[];
  readonly jobs: readonly SavedJob[];
  readonly past: readonly SavedPast[];
}

export function saveEntity({ id, type, ownerId, spawnTick, values }: SavedEntity): SavedEntity {
  return { id, type, ownerId, spawnTick, values: values.slice() };
}

/** One that is not final is of a moment that play will have gone on from, and is kept small. */
export function saveSeat(seat: Seat, isFinal: boolean): SavedSeat {
  const { id, account, auth, token, isAway, expiry, status } = seat;
  const messages = seat.messages.saved;
  let bytes = 0;
  const undelivered = messages.undelivered.filter(({ length }) => {
    bytes += length;
    return isFinal || bytes <= MAX_ROUTINE_MESSAGE_BYTES;
  });
  const offered = Math.min(messages.offered, messages.first + undelivered.length);
  // An `onLeave` that has begun is run again only if the room is lost in the middle of it.
  const needsNoRule = status === 'leaving' ? isFinal : status !== 'seated';
  return {
    id,
    account,
    auth,
    token,
    eyeId: seat.view.eye?.id ?? 0,
    timeline: seat.timeline.saved,
    messages: { ...messages, undelivered, offered },
    wentBack: seat.wentBack || !isFinal,
    isAway,
    heldUntilTick: seat.hasClosedPage ? expiry?.tick : undefined,
    ending: needsNoRule ? 'freed' : seat.leaveReason,
    ownedAtLeave: isFinal ? undefined : seat.ownedAtLeave,
  };
}
