import { readFileSync } from 'node:fs';
import { parseTrace } from '../../transport/links/trace.js';
import type { Game } from '../schema/define-game.js';
import type { Shape } from '../schema/schema.js';
import { Simulation, type SimulationOptions } from './simulation.js';

export * from './index.js';

export function simulate<S extends Shape>(
  game: Game<S>,
  options: SimulationOptions<S> = {},
): Simulation<S> {
  const read = (path: string): number[] => parseTrace(readFileSync(path, 'utf8'), path);
  return new Simulation(game, options, (prefix) => ({
    up: read(`${prefix}.up`),
    down: read(`${prefix}.down`),
  }));
}
