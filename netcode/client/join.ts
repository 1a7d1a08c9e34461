/** Runs a client on a real connection and the real clock. */
import { type ConnectOptions, connectWith } from '../../transport/connect.js';
import type { Connection } from '../../transport/connection.js';
import { ConnectionError } from '../../transport/errors.js';
import type { RoomSettings, Welcome } from '../../transport/handshake/signals.js';
import type { Platform } from '../../transport/links/link.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Shape } from '../game/schema.js';
import type { RecordOf } from '../game/state.js';
import type { Client } from './client.js';
import { GameClient } from './game-client.js';
import { logSparingly } from './log-sparingly.js';
import { type Heir, heirs } from './standby-host.js';

const FIRST_SNAPSHOT_MS = 5000;
/** What a player's page may make ours hold. A server is believed up to the size of a room. */
const MAX_HOSTED_ENTITIES = 100_000;

export interface JoinOptions<S extends Shape = Shape>
  extends Pick<ConnectOptions, 'url' | 'credentials' | 'dataChannel'> {
  /** A room's code. Default: any public room with a free seat, or a new one. */
  readonly room?: string | null;
  /** Opens a new dedicated room instead. */
  readonly create?: RoomSettings;
  /** The fields of the definition's `join`, for `onJoin`. One that is left out has its starting value. */
  readonly options?: Partial<RecordOf<S['join']>>;
  /** `false` never takes a hosted room over. Default: `true` where `tautline/host` is imported. */
  readonly canHost?: boolean;
}

export async function joinWith<S extends Shape>(
  platform: Platform,
  game: Game<S>,
  options: JoinOptions<S>,
): Promise<Client<S>> {
  const heir = options.canHost === false ? undefined : heirs.make?.(untyped(game));
  return joinAs(heir, heir?.platform ?? platform, game, options);
}

export function joinAs<S extends Shape>(
  heir: Heir | undefined,
  platform: Platform,
  typedGame: Game<S>,
  { url, room, create, options, credentials, dataChannel }: JoinOptions<S>,
): Promise<Client<S>> {
  return new Promise((resolve, reject) => {
    const game = untyped(typedGame);
    if (create && typeof room === 'string') throw new TypeError('Give room or create, not both.');
    connectWith(platform, {
      url,
      room,
      create,
      credentials,
      dataChannel,
      definition: game.schema.hash,
      options: game.schema.join.acceptSome(options),
      onTakeOver: heir && ((invitation) => heir.takeOver(invitation)),
      onConnection(connection, welcome) {
        heir?.follow(connection);
        resolve(runClient(game, connection, welcome) as unknown as Promise<Client<S>>);
      },
    }).catch(reject);
  });
}

/** Resolves once the first state has arrived. */
function runClient(
  game: Game,
  connection: Connection,
  { room = '', hosted }: Pick<Welcome, 'room' | 'hosted'>,
): Promise<Client> {
  return new Promise((resolve, reject) => {
    const timeout = setTimeout(() => {
      connection.abort(
        new ConnectionError('timed-out', 'The room let us in, but sent no game state.'),
      );
    }, FIRST_SNAPSHOT_MS);
    const client: GameClient = new GameClient({
      game,
      connection,
      room,
      maxEntities: hosted || connection.isLocal ? MAX_HOSTED_ENTITIES : undefined,
      clock: () => performance.now(),
      onError: logSparingly(),
      onReady() {
        clearTimeout(timeout);
        resolve(client);
      },
    });
    keepTicking(client, connection);
    connection.whenClosed((reason) => {
      clearTimeout(timeout);
      reject(reason);
    });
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
