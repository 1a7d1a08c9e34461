/**
 * Lets a guest take a hosted room over. The room's code would double a page that only joins, so
 * it is `tautline/host` that provides this, wherever a program imports it.
 */
import type { Connection } from '../../transport/connection.js';
import type { Invitation } from '../../transport/handshake/dialer.js';
import type { Platform } from '../../transport/links/link.js';
import type { Game } from '../game/define-game.js';

export interface Heir {
  /** Its sockets lead to this page's own room while it has one. */
  readonly platform: Platform;
  takeOver(invitation: Invitation): void;
  /** The page's own player. When that goes, the room is handed on. */
  follow(connection: Connection): void;
}

export const heirs: { make?: (game: Game) => Heir } = {};
