/** A dedicated server: rooms of one game, behind the transport's listener. */
import type { RequestListener } from 'node:http';
import serveStatic from 'serve-static';
import { type Listener, listen, type NetworkOptions } from '../../transport/listen.js';
import type { Overload, ProblemListener } from '../authority/problems.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Room } from '../game/rules.js';
import type { Shape } from '../game/schema.js';
import { logSparingly } from '../jobs/log-sparingly.js';
import { startWorker } from '../jobs/start-worker.js';
import { Rooms } from './rooms.js';

/** `onError` and `onOverload` default to the console. */
export interface ServeOptions extends NetworkOptions, Partial<ProblemListener> {
  /** A folder of files to serve on the same port, such as the game's page. */
  readonly page?: string;
  /** How long a silent player keeps their seat. Default 30,000. */
  readonly graceMs?: number;
  /** The most players at once, in all rooms. Default 2,000. */
  readonly maxConnections?: number;
}

export interface Server<S extends Shape = Shape> extends Listener {
  readonly rooms: readonly Room<S>[];
}

export async function serve<S extends Shape>(
  typedGame: Game<S>,
  options: ServeOptions,
): Promise<Server<S>> {
  const game = untyped(typedGame);
  const log = logSparingly();
  const logOverload = ({ room, droppedMs }: Overload): void =>
    log(`Room ${room} cannot keep its tick rate, and has dropped ${droppedMs} ms of game time.`);
  const { page, onError = log, onOverload = logOverload } = options;
  const { worker, stop } = startWorker({ onError: log });
  const rooms = new Rooms(game, worker, { onError, onOverload });
  const listener = await listen({
    ...options,
    definition: game.schema.hash,
    onRequest: page === undefined ? undefined : filesIn(page),
    onError: log,
    onConnection: (connection, code) => rooms.seat(connection, code),
  });
  return {
    ...listener,
    get rooms() {
      return rooms.all.map(({ room }) => room as unknown as Room<S>);
    },
    async close() {
      await listener.close();
      // The last players' leave rules may still be queued.
      while (worker.nextRunMs === Number.NEGATIVE_INFINITY) worker.run();
      stop();
    },
  };
}

function filesIn(folder: string): RequestListener {
  const respond = serveStatic(folder, { fallthrough: false });
  return (request, response) =>
    respond(request, response, (error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(error?.status ?? 404, { 'content-length': 0 }).end();
    });
}
