import { connect } from '../../transport/browser.js';
import type { Game } from '../game/define-game.js';
import type { Shape } from '../game/schema.js';
import type { Client } from './client.js';
import { type JoinOptions, joinWith } from './join.js';

export * from './index.js';

/** Resolves once the first state has arrived. Rejects with a `ConnectionError`. */
export function join<S extends Shape>(game: Game<S>, options: JoinOptions): Promise<Client<S>> {
  return joinWith(connect, game, options);
}
