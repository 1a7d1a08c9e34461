/** A server's dedicated rooms. One opens for its first player, and closes after its last. */
import { randomInt } from 'node:crypto';
import { ConnectionError } from '../../transport/errors.js';
import { Acceptor, type OnConnection } from '../../transport/signaling/acceptor.js';
import type { RoomSettings } from '../../transport/signaling/signals.js';
import { newToken } from '../../transport/signaling/token.js';
import { Authority, acceptJoinOptions } from '../authority/authority.js';
import type { ProblemListener } from '../authority/problems.js';
import type { Game } from '../game/define-game.js';
import type { JobWorker } from '../jobs/job-worker.js';
import type { ListedRoom } from '../relay/directory.js';
import type { DedicatedRooms } from '../relay/gateway.js';
import type { RelayParts } from '../relay/relay.js';
import { RoomMetrics } from './room-metrics.js';

export interface RoomsOptions extends Partial<ProblemListener> {
  /** How long a silent player keeps their seat. Default 30,000. */
  readonly graceMs?: number;
}

export class Rooms implements DedicatedRooms {
  readonly definition: string;
  readonly acceptor: Acceptor;
  readonly authorities = new Map<ListedRoom, Authority>();
  /** Of `async` rules that are still running, such as an `onLeave` that saves. */
  readonly unfinished = new Set<Promise<unknown>>();
  private readonly metrics: RoomMetrics;

  constructor(
    private readonly game: Game,
    private readonly worker: JobWorker,
    private readonly parts: RelayParts,
    private readonly options: RoomsOptions,
  ) {
    this.definition = game.schema.hash;
    this.metrics = new RoomMetrics(parts.registry);
    this.acceptor = new Acceptor(newToken, {
      definition: this.definition,
      graceMs: options.graceMs,
      maxConnections: parts.limits.maxConnections,
      onConnection: this.seating(undefined, ''),
      onError: (err) => parts.log.error({ err }, 'A connection failed.'),
    });
  }

  seating(listed: ListedRoom | undefined, network: string): OnConnection {
    return (connection, { create = {}, options, account }, nowMs) => {
      // Checked first, so that no room is opened for a player who is then refused.
      const accepted = acceptJoinOptions(this.game.schema, options);
      const room = listed ?? this.open(create, network, nowMs);
      this.authorities.get(room)?.admit(connection, { options: accepted, account });
      this.metrics.watch(connection);
      return room.code;
    };
  }

  private open(settings: RoomSettings, network: string, nowMs: number): ListedRoom {
    const { game, worker, metrics, definition } = this;
    const { directory, log } = this.parts;
    const most = game.schema.settings.maxPlayers;
    const { maxPlayers = most } = settings;
    if (maxPlayers < 1 || maxPlayers > most) {
      throw new ConnectionError(
        'refused',
        `maxPlayers is ${maxPlayers}. This game allows 1 to ${most}.`,
      );
    }
    return directory.open(network, nowMs, (code) => {
      const room: ListedRoom = {
        code,
        definition,
        maxPlayers,
        hosted: false,
        isPublic: !settings.private,
        get players() {
          return authority.seatsTaken;
        },
      };
      const authority = new Authority(game, {
        code,
        maxPlayers,
        worker,
        seed: randomInt(2 ** 32),
        onError:
          this.options.onError ??
          ((err) =>
            log.error({ room: code, tick: err.tick, rule: err.rule, err: err.cause }, err.message)),
        onOverload: (overload) => {
          metrics.droppedSeconds.inc(overload.droppedMs / 1000);
          if (this.options.onOverload) this.options.onOverload(overload);
          else
            log.error(overload, 'A room cannot keep its tick rate, so its game time has slowed.');
        },
        onUnfinished: (rule) => {
          this.unfinished.add(rule);
          rule.then(() => this.unfinished.delete(rule));
        },
        onCorrection: (cause) => metrics.corrections.inc({ cause }),
        afterTick: (startedMs) => metrics.tickSeconds.observe((worker.clock() - startedMs) / 1000),
        onEmpty: () => {
          authority.close();
          this.authorities.delete(room);
          directory.remove(room);
          log.info({ room: code }, 'A room closed.');
        },
      });
      this.authorities.set(room, authority);
      log.info({ room: code }, 'A room opened.');
      return room;
    });
  }
}
