/** A dedicated server: a relay that also runs rooms of its games. */
import { type Game, untyped } from '../game/define-game.js';
import type { Room } from '../game/rules.js';
import type { Shape } from '../game/schema.js';
import { startWorker } from '../jobs/start-worker.js';
import type { Log } from '../relay/log.js';
import { type Relay, type RelayOptions, startRelay } from './relay.js';
import { RoomMetrics } from './room-metrics.js';
import { Rooms, type RoomsOptions } from './rooms.js';

/** `onError` and `onOverload` default to the log. */
export interface ServeOptions extends RelayOptions, RoomsOptions {
  /** `false` refuses pages that offer to host a room. Default `true`. */
  readonly relay?: boolean;
}

export interface Server<S extends Shape = Shape> extends Relay {
  /** Those that are open, of all its games. */
  readonly rooms: readonly Room<S>[];
  roomsOf<Of extends Shape>(game: Game<Of>): Room<Of>[];
}

type AnyGame = Pick<Game, 'schema'>;

export function serve<S extends Shape>(game: Game<S>, options: ServeOptions): Promise<Server<S>>;
export function serve(games: readonly AnyGame[], options: ServeOptions): Promise<Server>;
export async function serve(
  given: AnyGame | readonly AnyGame[],
  options: ServeOptions,
): Promise<Server> {
  const games = [given].flat().map((game) => untyped(game as Game));
  if (games.length === 0) throw new TypeError('Give at least one game, or run a relay.');
  let log: Log | undefined;
  let rooms: Rooms | undefined;
  const { worker, stop } = startWorker({ onError: (err) => log?.error({ err }, 'A job failed.') });
  const relay = await startRelay(options, ({ registry, ...parts }) => {
    ({ log } = parts);
    rooms = new Rooms(games, { ...parts, worker, metrics: new RoomMetrics(registry) }, options);
    return rooms;
  });
  const open = (definition?: string): Room<never>[] =>
    [...(rooms?.all ?? [])]
      .filter((room) => !room.authority.lifecycle.closing)
      .filter((room) => definition === undefined || room.definition === definition)
      .map(({ authority }) => authority.api as unknown as Room<never>);
  return {
    ...relay,
    get rooms() {
      return open() as unknown as Room<Shape>[];
    },
    roomsOf: (game) => open(game.schema.hash) as never,
    close: () => relay.close().then(stop),
  };
}
