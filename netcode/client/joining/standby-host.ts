/**
 * Lets a guest take a hosted room over. The room's code would double a page that only joins, so
 * it is `tautline/host` that provides this, wherever a program imports it.
 */
import type { Platform } from '../../../transport/links/link.js';
import type { JoinRequest } from '../../protocol/signals/join.js';
import type { Game } from '../../schema/define-game.js';

export interface StandbyHost {
  /** Its sockets lead to this page's own room while it has one. */
  readonly platform: Platform;
  /** True if the text asks this page to host, and it now does. Its player then dials again. */
  takeOver(text: string, url: string, request: JoinRequest): boolean;
  /** The page's own player has gone for good, so the room is handed on. Resolves once it has been. */
  leave(): Promise<void>;
}

export const standbyHosts: {
  make?: (
    game: Game,
    options: { readonly rejoin?: boolean; readonly credentials?: string },
  ) => StandbyHost;
} = {};
