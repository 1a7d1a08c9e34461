/** A dedicated server: a relay that also runs rooms of one game. */
import { type Game, untyped } from '../game/define-game.js';
import type { Room } from '../game/rules.js';
import type { Shape } from '../game/schema.js';
import { startWorker } from '../jobs/start-worker.js';
import type { Log } from '../relay/log.js';
import { settledOrOverdue } from './dedicated-room.js';
import { type Relay, type RelayOptions, startRelay } from './relay.js';
import { Rooms, type RoomsOptions } from './rooms.js';

/** `onError` and `onOverload` default to the log. */
export interface ServeOptions extends RelayOptions, RoomsOptions {}

export interface Server<S extends Shape = Shape> extends Relay {
  readonly rooms: readonly Room<S>[];
}

export async function serve<S extends Shape>(
  typedGame: Game<S>,
  options: ServeOptions,
): Promise<Server<S>> {
  const game = untyped(typedGame);
  let log: Log | undefined;
  let rooms: Rooms | undefined;
  const { worker, stop } = startWorker({ onError: (err) => log?.error({ err }, 'A job failed.') });
  const relay = await startRelay(options, (parts) => {
    ({ log } = parts);
    rooms = new Rooms(game, worker, parts, options);
    return rooms;
  });
  return {
    ...relay,
    get rooms() {
      return Array.from(rooms?.all ?? [], ({ authority }) => authority.room as unknown as Room<S>);
    },
    async close() {
      await relay.close();
      // The last players' leave rules may still be queued.
      worker.finish();
      stop();
      await settledOrOverdue(rooms?.unfinished ?? []);
    },
  };
}
