/** A server's dedicated rooms. One opens for its first player, or from a checkpoint, and closes after its last. */
import { randomInt } from 'node:crypto';
import { ConnectionError } from '../../transport/errors.js';
import { Acceptor, type OnConnection } from '../../transport/handshake/acceptor.js';
import type { RoomSettings } from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import type { Member } from '../cluster/member.js';
import type { Game } from '../game/define-game.js';
import type { JobWorker } from '../jobs/job-worker.js';
import { CheckpointError, stateHashOf } from '../migration/format/encoding.js';
import { type Checkpoint, openCheckpoint } from '../migration/format/open.js';
import type { Records } from '../migration/format/records.js';
import type { ListedRoom } from '../relay/directory.js';
import type { DedicatedRooms } from '../relay/gateway.js';
import { Authority, type AuthorityOptions, acceptJoinOptions } from '../room/authority.js';
import type { ProblemListener } from '../room/problems.js';
import { DedicatedRoom, type RoomTerms } from './dedicated-room.js';
import type { RelayParts } from './relay.js';
import { RoomMetrics } from './room-metrics.js';

const CHECKPOINT_MS = 1000;

export interface RoomsOptions extends Partial<ProblemListener> {
  /** How long a silent player keeps their seat. Default 30,000. */
  readonly graceMs?: number;
}

export class Rooms implements DedicatedRooms {
  readonly definition: string;
  readonly stateHash: string;
  readonly acceptor: Acceptor;
  readonly all = new Set<DedicatedRoom>();
  /** Of `async` rules that are still running, such as an `onLeave` that saves. */
  readonly unfinished = new Set<Promise<unknown>>();
  member: Member | undefined;
  private readonly metrics: RoomMetrics;

  constructor(
    private readonly game: Game,
    private readonly worker: JobWorker,
    private readonly parts: RelayParts,
    private readonly options: RoomsOptions,
  ) {
    this.definition = game.schema.hash;
    this.stateHash = stateHashOf(game.schema);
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
      const room = listed instanceof DedicatedRoom ? listed : this.open(create, network, nowMs);
      room.authority.admit(connection, { options: accepted, account });
      this.metrics.watch(connection);
      return room.name;
    };
  }

  continueRoom(terms: RoomTerms, epoch: number, records: Records): void {
    const checkpoint = openCheckpoint(this.game.schema, records);
    if (checkpoint.players.length === 0)
      throw new CheckpointError('The checkpoint has no players.');
    this.parts.directory.adopt(this.start(terms, epoch, checkpoint));
    this.parts.log.info({ room: terms.code, tick: checkpoint.tick }, 'A room was continued.');
  }

  private open(settings: RoomSettings, network: string, nowMs: number): DedicatedRoom {
    const { directory, log } = this.parts;
    const most = this.game.schema.settings.maxPlayers;
    const { maxPlayers = most } = settings;
    if (maxPlayers < 1 || maxPlayers > most) {
      throw new ConnectionError(
        'refused',
        `maxPlayers is ${maxPlayers}. This game allows 1 to ${most}.`,
      );
    }
    return directory.open(network, nowMs, (code) => {
      log.info({ room: code }, 'A room opened.');
      return this.start(
        { code, definition: this.definition, maxPlayers, isPublic: !settings.private },
        0,
      );
    });
  }

  private start(terms: RoomTerms, epoch: number, checkpoint?: Checkpoint): DedicatedRoom {
    const { acceptor, worker, metrics } = this;
    const run = (room: DedicatedRoom): Authority =>
      new Authority(this.game, {
        ...this.listenersOf(room),
        ...this.clusterOptionsOf(room),
        code: room.code,
        maxPlayers: room.maxPlayers,
        worker,
        seed: randomInt(2 ** 32),
        from: checkpoint && {
          checkpoint,
          holdSeat({ token, mail }) {
            const connection = acceptor.inherit(token, mail, room.name, worker.clock());
            metrics.watch(connection);
            return connection;
          },
        },
      });
    const room = new DedicatedRoom(terms, epoch, acceptor, run, (gone) => this.remove(gone));
    this.all.add(room);
    return room;
  }

  private remove(room: DedicatedRoom): void {
    if (this.all.delete(room)) this.parts.directory.remove(room);
  }

  private clusterOptionsOf({ code }: DedicatedRoom): Partial<AuthorityOptions> {
    const { member, acceptor } = this;
    if (!member) return {};
    return {
      mayRun: (nowMs) => member.mayRun(nowMs),
      tokenOf: (connection) => acceptor.tokenOf(connection),
      keeper: {
        intervalMs: CHECKPOINT_MS,
        get isWanted() {
          return member.isInTouch;
        },
        keep: (changes, onDone) => member.save(code, changes).then(onDone),
      },
    };
  }

  private listenersOf(room: DedicatedRoom): ProblemListener & Partial<AuthorityOptions> {
    const { worker, metrics, options } = this;
    const { log } = this.parts;
    return {
      onError:
        options.onError ??
        ((err) =>
          log.error(
            { room: room.code, tick: err.tick, rule: err.rule, err: err.cause },
            err.message,
          )),
      onOverload(overload) {
        metrics.droppedSeconds.inc(overload.droppedMs / 1000);
        if (options.onOverload) options.onOverload(overload);
        else log.error(overload, 'A room cannot keep its tick rate, so its game time has slowed.');
      },
      onUnfinished: (rule) => {
        for (const rules of [this.unfinished, room.unfinished]) {
          rules.add(rule);
          rule.then(() => rules.delete(rule));
        }
      },
      onCorrection: (cause) => metrics.corrections.inc({ cause }),
      afterTick: (startedMs) => metrics.tickSeconds.observe((worker.clock() - startedMs) / 1000),
      onEmpty: () => {
        room.authority.close();
        this.remove(room);
        log.info({ room: room.code }, 'A room closed.');
      },
    };
  }
}
