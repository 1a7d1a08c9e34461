/** Why a room has no seat for a player, beside the transport's own reasons. */
import { ConnectionError, type ConnectionErrorCode, shutDown } from '../../transport/errors.js';
import type { CloseReason } from '../schema/rules.js';

declare module '../../transport/errors.js' {
  interface ConnectionErrorCodes {
    'room-full': true;
    'room-locked': true;
    'room-not-found': true;
    'room-closed': true;
  }
}

export { ConnectionError, type ConnectionErrorCode };

/** A game's own words must fit one signal. */
const MAX_MESSAGE_LENGTH = 1000;

export function saying(code: ConnectionErrorCode, message: string): ConnectionError {
  return new ConnectionError(code, String(message).slice(0, MAX_MESSAGE_LENGTH));
}

export const roomNotFound = (): ConnectionError =>
  new ConnectionError(
    'room-not-found',
    'No room has that code. Check it, or join without one; a room closes when its last player leaves.',
  );

export const roomLocked = (): ConnectionError =>
  new ConnectionError('room-locked', 'The room takes no new players now. Join another.');

/** For a player who finds their room closed, where its own words are not known. */
export function closedAs(reason: CloseReason): ConnectionError {
  if (reason === 'empty') return roomNotFound();
  return reason === 'room-closed' ? saying(reason, 'The room has closed.') : shutDown();
}

export const roomMigrating = (): ConnectionError =>
  new ConnectionError('unreachable', 'The room is moving. Try again.');
