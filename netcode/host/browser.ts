import type { Client } from '../client/client.js';
import { browserTab } from '../client/joining/browser-tab.js';
import type { Game } from '../schema/define-game.js';
import type { Shape } from '../schema/schema.js';
import { enableHosting, type HostOptions, hostWith } from './host.js';
import { workerAlarm } from './worker-alarm.js';

export type { HostOptions } from './host.js';

const machine = { platform: browserTab, alarm: workerAlarm };
enableHosting(machine);

/** Runs a room here, and resolves to its first player. `client.room` is the code for guests. */
export function host<S extends Shape>(game: Game<S>, options: HostOptions<S>): Promise<Client<S>> {
  return hostWith(machine, game, options);
}
