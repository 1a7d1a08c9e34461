import type { Game } from '../schema/define-game.js';
import type { Shape } from '../schema/schema.js';
import { Simulation, type SimulationOptions } from './simulation.js';

export * from './index.js';

export function simulate<S extends Shape>(
  game: Game<S>,
  options: SimulationOptions<S> = {},
): Simulation<S> {
  return new Simulation(game, options, (path) => {
    throw new TypeError(`A page cannot read ${path}. Fetch it, and pass it through parseTrace.`);
  });
}
