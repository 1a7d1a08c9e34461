/** Runs a client on a real connection and the real clock. */
import type { ConnectOptions } from '../../transport/connect.js';
import type { Connection } from '../../transport/connection.js';
import { ConnectionError } from '../../transport/errors.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Shape } from '../game/schema.js';
import { logSparingly } from '../jobs/log-sparingly.js';
import type { Client } from './client.js';
import { GameClient } from './game-client.js';

const FIRST_SNAPSHOT_MS = 5000;

export interface JoinOptions extends Pick<ConnectOptions, 'url' | 'dataChannel'> {
  /** A room's code. Default: any room with a free seat, or a new one. */
  readonly room?: string | null;
}

export function joinWith<S extends Shape>(
  connect: (options: ConnectOptions) => Promise<Connection>,
  typedGame: Game<S>,
  { url, room, dataChannel }: JoinOptions,
): Promise<Client<S>> {
  return new Promise((resolve, reject) => {
    const game = untyped(typedGame);
    const onConnection = (connection: Connection, code = ''): void => {
      const timeout = setTimeout(() => {
        const message = `${url} let us in but sent no game state. Check the server's log.`;
        connection.abort(new ConnectionError('timed-out', message));
      }, FIRST_SNAPSHOT_MS);
      const client: GameClient = new GameClient({
        game,
        connection,
        room: code,
        clock: () => performance.now(),
        onError: logSparingly(),
        onReady() {
          clearTimeout(timeout);
          resolve(client as unknown as Client<S>);
        },
      });
      keepTicking(client, connection);
      connection.whenClosed((reason) => {
        clearTimeout(timeout);
        reject(reason);
      });
    };
    connect({ url, room, dataChannel, definition: game.schema.hash, onConnection }).catch(reject);
  });
}

function keepTicking(client: GameClient, connection: Connection): void {
  let timeout: ReturnType<typeof setTimeout> | undefined;
  const wake = (): void => {
    const wakeAtMs = client.update();
    if (connection.state === 'closed') return;
    timeout = setTimeout(wake, Math.ceil(wakeAtMs - performance.now()));
  };
  // A hidden tab's timers nearly stop, but its packets still arrive.
  connection.afterPacket = () => client.update();
  connection.whenClosed(() => clearTimeout(timeout));
  wake();
}
