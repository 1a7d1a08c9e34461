/** A server's dedicated rooms, of all its games. One opens for its first player, or from a checkpoint. */
import { randomInt } from 'node:crypto';
import type { Connection } from '../../transport/connection.js';
import { serverFull, shutDown } from '../../transport/errors.js';
import { AcceptedClients } from '../../transport/handshake/accepted-clients.js';
import { definitionMismatch } from '../../transport/handshake/signals.js';
import { newToken } from '../../transport/handshake/token.js';
import type { Visitor } from '../../transport/ports.js';
import { networkOf } from '../../transport/visitors.js';
import type { Member } from '../cluster/member.js';
import type { ContinuedRooms } from '../cluster/room-mover.js';
import { type RoomRecord, type ServedGame, servedBy } from '../cluster/store.js';
import type { Game } from '../game/define-game.js';
import type { JobWorker } from '../jobs/job-worker.js';
import { stateHashOf } from '../migration/format/encoding.js';
import { openCheckpoint } from '../migration/format/open.js';
import type { Records } from '../migration/format/records.js';
import { type MigratableOptions, MigratableRoom } from '../migration/migratable-room.js';
import { ConnectionError } from '../protocol/errors.js';
import type { JoinReply } from '../protocol/join.js';
import type { Directory, ListedRoom } from '../relay/directory.js';
import type { DedicatedRooms } from '../relay/gateway.js';
import type { RelayLimits } from '../relay/limits.js';
import type { Log } from '../relay/log.js';
import type { Join } from '../relay/routing.js';
import type { Party } from '../relay/splice.js';
import { Accounts } from '../room/accounts.js';
import { accepted } from '../room/admission.js';
import type { Identity } from '../room/identity.js';
import type { ProblemListener } from '../room/problems.js';
import { newTerms } from '../room/room-terms.js';
import { DedicatedRoom, type Listed } from './dedicated-room.js';
import { ProblemLog } from './problem-log.js';
import type { RoomMetrics } from './room-metrics.js';

const CHECKPOINT_MS = 1000;

/** One for the whole process, as all its servers may well share a database. */
const accounts = new Accounts();

export interface RoomsOptions extends Partial<ProblemListener> {
  /** How long a silent player keeps their seat. Default 30,000. */
  readonly graceMs?: number;
}

export interface RoomsParts {
  readonly directory: Directory;
  readonly limits: RelayLimits;
  readonly metrics: RoomMetrics;
  readonly log: Log;
  readonly worker: JobWorker;
}

export class Rooms implements DedicatedRooms, ContinuedRooms {
  readonly games: readonly ServedGame[];
  /** With those that are closing, whose last rules have yet to finish. */
  readonly all = new Set<DedicatedRoom>();
  member: Member | undefined;
  private readonly problems: ProblemLog;
  private readonly clients: AcceptedClients;
  private readonly byDefinition: ReadonlyMap<string, Game>;
  private onAllClosed: (() => void) | undefined;
  private seatCount = 0;

  constructor(
    games: readonly Game[],
    private readonly parts: RoomsParts,
    options: RoomsOptions,
  ) {
    this.byDefinition = new Map(games.map((game) => [game.schema.hash, game]));
    if (this.byDefinition.size < games.length) {
      throw new TypeError(
        'Two of the games have the same definition, so a page could not say which it wants. Give one a version.',
      );
    }
    this.games = games.map(({ schema }) => ({
      definition: schema.hash,
      stateHash: stateHashOf(schema),
      maxPlayers: schema.settings.maxPlayers,
    }));
    this.problems = new ProblemLog(parts.log, parts.metrics, options);
    this.clients = new AcceptedClients(newToken, {
      graceMs: options.graceMs,
      onError: (err) => parts.log.error({ err }, 'A connection failed.'),
    });
  }

  get isIdle(): boolean {
    return this.clients.size === 0;
  }

  gameOf(definition: string): Game | undefined {
    return this.byDefinition.get(definition);
  }

  knows(token: string | undefined): boolean {
    return this.clients.knows(token);
  }

  admit(
    { socket, visitor }: Party,
    join: Join,
    identity: Identity,
    listed: ListedRoom | undefined,
  ): ConnectionError | undefined {
    const nowMs = this.parts.worker.clock();
    return this.clients.admit(socket, join, visitor, nowMs, (connection, handshake) => {
      handshake.reply = this.seat(connection, visitor, join, identity, listed as DedicatedRoom);
      this.parts.metrics.watch(connection);
    });
  }

  continueRoom(record: RoomRecord, epoch: number, records: Records): void {
    const game = this.gameOf(record.definition) as Game;
    const checkpoint = openCheckpoint(game.schema, records);
    if (checkpoint.seats.length === 0) checkpoint.terms.emptySinceTick ??= checkpoint.tick;
    const room = this.parts.directory.adopt(this.build(game, record, epoch, checkpoint));
    this.parts.log.info({ room: room.code, tick: checkpoint.tick }, 'A room was continued.');
    room.migratable.start();
  }

  update(nowMs: number): void {
    this.clients.update(nowMs);
  }

  close(): void {
    for (const { authority } of this.all) authority.lifecycle.close('server-closed', shutDown());
  }

  abort(): void {
    this.clients.abort(shutDown());
  }

  /** After `close`: resolves once the last room's last rule has finished, or has run out of time. */
  closed(): Promise<void> {
    return new Promise((resolve) => {
      this.onAllClosed = resolve;
      if (this.all.size === 0) resolve();
    });
  }

  private seat(
    connection: Connection,
    visitor: Visitor,
    join: Join,
    identity: Identity,
    listed: DedicatedRoom | undefined,
  ): JoinReply {
    const game = this.gameOf(join.definition);
    if (!game || (listed && listed.definition !== join.definition)) throw definitionMismatch();
    const reserve = (): (() => void) => this.reserve(visitor);
    const room = listed ?? this.open(game, join, visitor);
    const applicant = {
      request: join.request,
      identity,
      reserve,
      isResuming: join.token !== undefined,
    };
    return room.migratable.admit(connection, applicant).reply;
  }

  private reserve(visitor: Visitor): () => void {
    if (this.seatCount >= this.parts.limits.maxConnections) throw serverFull();
    const release = visitor.reserve?.();
    this.seatCount++;
    return () => {
      this.seatCount--;
      release?.();
    };
  }

  private open(game: Game, { request }: Join, visitor: Visitor): DedicatedRoom {
    const { directory, log, worker } = this.parts;
    const { schema } = game;
    const most = schema.settings.maxPlayers;
    const { private: isPrivate, maxPlayers = most, options = request.match } = request.create ?? {};
    if (maxPlayers < 1 || maxPlayers > most) {
      throw new ConnectionError(
        'refused',
        `maxPlayers is ${maxPlayers}. This game allows 1 to ${most}.`,
      );
    }
    // Checked first, so that no room is opened for a player who is then refused.
    const terms = accepted(() => newTerms(schema, options));
    accepted(() => schema.join.acceptSome(request.options));
    const release = this.reserve(visitor);
    release();

    const { definition, stateHash: key } = servedBy(this, schema.hash) as ServedGame;
    const room = directory.open(networkOf(visitor.address), worker.clock(), (code) =>
      this.build(game, { code, definition, key, maxPlayers, isPublic: !isPrivate }, 0, terms),
    );
    log.info({ room: room.code }, 'A room opened.');
    room.migratable.start();
    return room;
  }

  private build(
    game: Game,
    listed: Listed,
    epoch: number,
    from: MigratableOptions['from'],
  ): DedicatedRoom {
    const { worker, metrics, directory, log } = this.parts;
    const { code, maxPlayers } = listed;
    const unlist = (): unknown => directory.peek(code) === room && directory.remove(room);
    const forget = (): void => {
      unlist();
      this.all.delete(room);
      this.problems.onRoomGone(code);
      if (this.all.size === 0) this.onAllClosed?.();
    };
    const migratable = new MigratableRoom(game, {
      onError: this.problems.onError,
      onOverload: this.problems.onOverload,
      ...this.clusterOptionsOf(code),
      ...{ code, maxPlayers, epoch, from, worker, accounts, newToken },
      graceMs: this.clients.graceMs,
      seed: randomInt(2 ** 32),
      onCorrection: (cause) => metrics.corrections.inc({ cause }),
      afterTick: (startedMs) => metrics.tickSeconds.observe((worker.clock() - startedMs) / 1000),
      onChanged: () => (room.authority.lifecycle.closing ? unlist() : directory.onChanged?.(room)),
      onClosed() {
        log.info({ room: code }, 'A room closed.');
        forget();
      },
    });
    const room: DedicatedRoom = new DedicatedRoom(listed, migratable, this.clients, forget);
    this.all.add(room);
    return room;
  }

  private clusterOptionsOf(code: string): Pick<MigratableOptions, 'mayRun' | 'store'> {
    const { member } = this;
    if (!member) return {};
    return {
      mayRun: (nowMs) => member.mayRun(nowMs),
      store: {
        intervalMs: CHECKPOINT_MS,
        get isWanted() {
          return member.isInTouch;
        },
        save: (changes, onDone) => member.save(code, changes).then(onDone),
      },
    };
  }
}
