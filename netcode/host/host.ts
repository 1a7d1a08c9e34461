/** Runs a room in this program, behind a relay, with its own player as an ordinary client. */
import { socketUrl, UPDATE_INTERVAL_MS } from '../../transport/connect.js';
import { Connection, GATE_MARGIN_MS } from '../../transport/connection.js';
import { ConnectionError, hostLeft } from '../../transport/errors.js';
import { LIMITS } from '../../transport/limits.js';
import type { Platform } from '../../transport/links/link.js';
import { memoryLinks } from '../../transport/links/memory.js';
import { Acceptor } from '../../transport/signaling/acceptor.js';
import { PROTOCOL_VERSION, sendSignal, type Ticket } from '../../transport/signaling/signals.js';
import { newToken } from '../../transport/signaling/token.js';
import { Authority, acceptJoinOptions } from '../authority/authority.js';
import type { Client } from '../client/client.js';
import { type JoinOptions, runClient } from '../client/join.js';
import { logSparingly } from '../client/log-sparingly.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Values } from '../game/record-type.js';
import type { Shape } from '../game/schema.js';
import { JobQueue } from '../jobs/job-queue.js';
import { type Alarm, type RunningWorker, startWorker } from '../jobs/start-worker.js';
import { type LineListener, RelayLine } from './relay-line.js';

export interface HostOptions<S extends Shape = Shape>
  extends Pick<JoinOptions<S>, 'url' | 'options' | 'credentials'> {
  /** It is listed, and filled with players who have no code. Default `false`. */
  readonly public?: boolean;
  /** With the host. At most 100, and the game's own `maxPlayers`, which is the default. */
  readonly maxPlayers?: number;
  /** Gets what a rule throws, an overload, and the loss of the relay. Default: the console. */
  readonly onError?: (error: unknown) => void;
}

export function hostWith<S extends Shape>(
  platform: Platform,
  alarm: (() => Alarm) | undefined,
  game: Game<S>,
  options: HostOptions<S>,
): Promise<Client<S>> {
  return new Promise((resolve, reject) => {
    const hosting = new Hosting(platform, untyped(game), options as HostOptions, alarm);
    hosting.onReady = (client) =>
      client.then((ready) => resolve(ready as unknown as Client<S>), reject);
  });
}

class Hosting implements LineListener {
  onReady?: (client: Promise<Client>) => void;
  private readonly url: string;
  private readonly maxPlayers: number;
  private readonly ownOptions: Values;
  private readonly onError: (error: unknown) => void;
  private readonly line: RelayLine;
  private readonly acceptor: Acceptor;
  private readonly running: RunningWorker;
  private authority: Authority | undefined;
  private own: Connection[] = [];
  private isClosing = false;
  private stopListening: (() => void) | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly game: Game,
    options: HostOptions,
    alarm: (() => Alarm) | undefined,
  ) {
    const { schema } = game;
    const most = Math.min(LIMITS.hostedPlayers, schema.settings.maxPlayers);
    const { maxPlayers = most, credentials, onError = logSparingly() } = options;
    if (!(maxPlayers >= 1 && maxPlayers <= most)) {
      throw new RangeError(`maxPlayers is ${maxPlayers}. Give a number from 1 to ${most}.`);
    }
    this.url = socketUrl(options.url);
    this.maxPlayers = maxPlayers;
    this.ownOptions = schema.join.acceptSome(options.options);
    this.onError = onError;
    const request = { version: PROTOCOL_VERSION, definition: schema.hash, credentials, maxPlayers };
    this.line = new RelayLine(
      platform,
      this.url,
      { type: 'host', ...request, isPublic: options.public ?? false },
      this,
    );
    this.acceptor = new Acceptor(newToken, {
      definition: schema.hash,
      onError,
      onConnection: (connection, { options: given, account }) => {
        this.authority?.admit(connection, { options: acceptJoinOptions(schema, given), account });
      },
    });
    this.running = startWorker({ onError, alarm: alarm?.() });
    const queue = new JobQueue(this.running.worker);
    queue.doTimer(0, (nowMs) => this.update(nowMs));
    queue.doEvery(UPDATE_INTERVAL_MS, (nowMs) => this.update(nowMs));
  }

  /** A room that is closing calls itself full, so that nobody is sent to it. */
  get players(): number {
    if (this.isClosing) return this.maxPlayers;
    return this.authority?.seatsTaken ?? 1;
  }

  onHosting(code: string, account: string | undefined): void {
    const { game, maxPlayers, onError } = this;
    const { worker } = this.running;
    const onOverload = (): void =>
      onError(new Error('This page cannot keep the tick rate, so game time has slowed.'));
    this.authority = new Authority(game, {
      code,
      maxPlayers,
      worker,
      seed: Math.random() * 2 ** 32,
      onError,
      onOverload,
    });

    const nowMs = worker.clock();
    const [clientEnd, roomEnd] = memoryLinks();
    // A page that was frozen for a while must not time itself out.
    const graceMs = Number.POSITIVE_INFINITY;
    const connection = new Connection(nowMs, { onError, graceMs });
    const roomSide = new Connection(nowMs, {
      onError,
      graceMs,
      gateMarginMs: GATE_MARGIN_MS.server,
    });
    connection.attach(clientEnd, nowMs);
    roomSide.attach(roomEnd, nowMs);
    this.own = [connection, roomSide];
    this.onReady?.(runClient(game, connection, { room: code }));
    roomSide.whenClosed((reason) => connection.abort(reason));
    connection.whenClosed(() => this.close());
    this.stopListening = this.platform.whenLeaving?.(() => {
      this.acceptor.abort(hostLeft());
      connection.abort(new ConnectionError('closed', 'The page was left.'));
    });
    this.authority.admit(roomSide, { options: this.ownOptions, account });
  }

  onGuest({ ticket, iceServers = [] }: Ticket): void {
    if (this.isClosing) return;
    const { platform } = this;
    const socket = platform.openSocket(this.url);
    socket.onOpen = () => sendSignal(socket, { type: 'attach', ticket });
    const entrance = {
      answerChannel: () =>
        platform.openChannel({ role: 'answer', kind: 'datachannel', iceServers }),
      offerRelayedChannel: () =>
        platform.openChannel({ role: 'offer', kind: 'relayed', iceServers }),
    };
    this.acceptor.accept(socket, entrance, this.running.worker.clock());
  }

  onLost(error: ConnectionError): void {
    if (this.authority) {
      this.onError(new ConnectionError(error.code, `No more guests can join. ${error.message}`));
    } else {
      this.running.stop();
      this.onReady?.(Promise.reject(error));
    }
  }

  private update(nowMs: number): void {
    this.line.update(nowMs);
    this.acceptor.update(nowMs);
    for (const connection of this.own) connection.update(nowMs);
    if (this.isClosing && this.acceptor.isIdle) {
      this.line.close();
      this.running.stop();
      this.stopListening?.();
    }
  }

  /** Guests get their last messages, and then the reason. */
  private close(): void {
    const nowMs = this.running.worker.clock();
    this.isClosing = true;
    this.authority?.close();
    this.acceptor.close(nowMs, hostLeft());
    this.update(nowMs);
  }
}
