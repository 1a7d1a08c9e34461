import type { Game } from '../schema/define-game.js';
import type { Shape } from '../schema/schema.js';
import type { Client } from './client.js';
import { browserTab } from './joining/browser-tab.js';
import { type JoinOptions, joinWith } from './joining/join.js';
import { type ListOptions, listRoomsWith, type RoomListing } from './joining/list-rooms.js';

export * from './index.js';

/** Resolves once the first state has arrived. Rejects with a `ConnectionError`. */
export function join<S extends Shape>(game: Game<S>, options: JoinOptions<S>): Promise<Client<S>> {
  return joinWith(browserTab, game, options);
}

/** Up to 100 public rooms of this game that are not locked. Dedicated ones come first, then those with a free seat, then the fullest. */
export function listRooms<S extends Shape>(
  game: Game<S>,
  options: ListOptions<S>,
): Promise<readonly RoomListing<S>[]> {
  return listRoomsWith(browserTab, game, options);
}
