import type { RoomListing } from '../../transport/handshake/signals.js';
import { browserPlatform } from '../../transport/links/browser-platform.js';
import type { Game } from '../game/define-game.js';
import type { Shape } from '../game/schema.js';
import type { Client } from './client.js';
import { type JoinOptions, joinWith } from './join.js';
import { type ListOptions, listRoomsWith } from './list-rooms.js';

export * from './index.js';

/** Resolves once the first state has arrived. Rejects with a `ConnectionError`. */
export function join<S extends Shape>(game: Game<S>, options: JoinOptions<S>): Promise<Client<S>> {
  return joinWith(browserPlatform, game, options);
}

/** Up to 100 public rooms of this game: those with a free seat first, and of them the fullest. */
export function listRooms<S extends Shape>(
  game: Game<S>,
  options: ListOptions,
): Promise<readonly RoomListing[]> {
  return listRoomsWith(browserPlatform, game, options);
}
