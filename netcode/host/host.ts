/** A page that can run a room. Its own player is an ordinary client, whose sockets lead there while it does. */
import { socketUrl } from '../../transport/connect.js';
import type { Connection } from '../../transport/connection.js';
import type { Invitation } from '../../transport/handshake/dialer.js';
import { type Host, PROTOCOL_VERSION } from '../../transport/handshake/signals.js';
import { LIMITS } from '../../transport/limits.js';
import type { Platform } from '../../transport/links/link.js';
import type { Client } from '../client/client.js';
import { type JoinOptions, joinAs } from '../client/join.js';
import { logSparingly } from '../client/log-sparingly.js';
import { type Heir, heirs } from '../client/standby-host.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Shape } from '../game/schema.js';
import type { Alarm } from '../jobs/start-worker.js';
import { PageRoom } from './page-room.js';

export interface HostOptions<S extends Shape = Shape>
  extends Pick<JoinOptions<S>, 'url' | 'options' | 'credentials'> {
  /** It is listed, and filled with players who have no code. Default `false`. */
  readonly public?: boolean;
  /** With the host. At most 100, and the game's own `maxPlayers`, which is the default. */
  readonly maxPlayers?: number;
  /** `false` ends the room with this page, and sends the relay no checkpoint. Default `true`. */
  readonly migrate?: boolean;
  /** Gets what a rule throws, an overload, and the loss of the relay. Default: the console. */
  readonly onError?: (error: unknown) => void;
}

/** How a browser or Node makes links and keeps time. */
export interface Machine {
  readonly platform: Platform;
  readonly alarm?: () => Alarm;
}

/** From now on, this program's guests can take their rooms over. */
export function enableHosting(machine: Machine): void {
  heirs.make = (game) => new HostingPage(machine, game, {});
}

export async function hostWith<S extends Shape>(
  machine: Machine,
  typedGame: Game<S>,
  options: HostOptions<S>,
): Promise<Client<S>> {
  const game = untyped(typedGame);
  const most = mostPlayers(game);
  const { url, maxPlayers = most, credentials } = options;
  if (!(maxPlayers >= 1 && maxPlayers <= most)) {
    throw new RangeError(`maxPlayers is ${maxPlayers}. Give a number from 1 to ${most}.`);
  }
  const page = new HostingPage(machine, game, options);
  page.open(socketUrl(url), { credentials, maxPlayers, isPublic: options.public ?? false });
  try {
    return await joinAs(page, page.platform, typedGame, { url, options: options.options });
  } catch (error) {
    page.room?.leave();
    throw error;
  }
}

const mostPlayers = ({ schema }: Game): number =>
  Math.min(LIMITS.hostedPlayers, schema.settings.maxPlayers);

class HostingPage implements Heir {
  readonly platform: Platform;
  room: PageRoom | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly game: Game,
    private readonly options: Pick<HostOptions, 'migrate' | 'onError'>,
  ) {
    const { platform } = machine;
    this.platform = {
      ...platform,
      openSocket: (url) =>
        this.room && this.room.phase !== 'over' ? this.room.openSocket() : platform.openSocket(url),
      whenLeaving: (listener) =>
        platform.whenLeaving?.(() => {
          this.room?.abort();
          listener();
        }) ?? (() => {}),
    };
  }

  open(url: string, request: Partial<Host>, seatToken?: string): void {
    const { machine, game } = this;
    const { migrate = true, onError = logSparingly() } = this.options;
    this.room = new PageRoom({
      platform: machine.platform,
      alarm: machine.alarm?.(),
      game,
      url,
      request: {
        type: 'host',
        version: PROTOCOL_VERSION,
        definition: game.schema.hash,
        isPublic: false,
        maxPlayers: mostPlayers(game),
        ...request,
      },
      seatToken,
      migrates: migrate,
      onError,
    });
  }

  takeOver({ url, room, hostToken, seatToken }: Invitation): void {
    this.room?.leave();
    this.open(url, { room, token: hostToken }, seatToken);
  }

  follow(connection: Connection): void {
    connection.whenClosed(() => this.room?.leave());
  }
}
