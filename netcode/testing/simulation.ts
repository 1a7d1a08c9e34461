/** The real room, clients and packets, on virtual time. The same seed and calls give the same run. */
import { UPDATE_INTERVAL_MS } from '../../transport/connect.js';
import { Connection, GATE_MARGIN_MS } from '../../transport/connection.js';
import { type Conditions, checkDuration, SimulatedLink } from '../../transport/links/simulated.js';
import { Random } from '../../transport/random.js';
import type { Client } from '../client/client.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Player, Room } from '../game/rules.js';
import type { Shape } from '../game/schema.js';
import type { Entity, RecordOf } from '../game/state.js';
import { JobWorker } from '../jobs/job-worker.js';
import { type Checkpoint, openCheckpoint } from '../migration/format/open.js';
import { Authority } from '../room/authority.js';
import type { Overload } from '../room/problems.js';
import { SimulatedSeat } from './simulated-page.js';
import { SimulatedKeeper } from './simulated-store.js';

export interface Trace {
  readonly up: readonly number[];
  readonly down: readonly number[];
}

export interface SimulationOptions {
  /** Default 1. */
  readonly seed?: number;
  /** Each client's link. Default: perfect. */
  readonly network?: Partial<Conditions>;
  /** Gets what a rule or listener throws. By default `run` throws it. */
  readonly onError?: (error: unknown) => void;
  /** From `sim.checkpoint()`: the room carries on from it. Its players are away, and time out. */
  readonly checkpoint?: Uint8Array;
  /** Keeps a checkpoint this current, as a host does at 500 and a cluster at 1,000. Default: none. */
  readonly checkpointMs?: number;
}

export interface RoomMove {
  /** The room is lost, and goes on from the checkpoint that `checkpointMs` has kept. */
  readonly crash?: boolean;
  /** How long there is no room at all. The simulation runs meanwhile. Default 0. */
  readonly awayMs?: number;
}

export interface SimulatedJoinOptions<S extends Shape = Shape> {
  /** As for `join`. */
  readonly options?: Partial<RecordOf<S['join']>>;
  /** What `authenticate` would have given. */
  readonly account?: string;
  /** Laid over the simulation's own. */
  readonly network?: Partial<Conditions>;
  /** How fast this machine's clock runs; 1.001 gains a millisecond each second. Default 1. */
  readonly clockRate?: number;
  /** A Mahimahi trace: parsed, or in Node the path before `.up` and `.down`. */
  readonly trace?: string | Trace;
}

export interface SimulatedClient<S extends Shape = Shape> extends Client<S> {
  readonly link: SimulatedLink;
  /** The client's end of the transport, for tests of what a modified client could send. */
  readonly connection: Connection;
  /** The page runs no code for that long. */
  freeze(durationMs: number): void;
}

export interface RoomLoad {
  /** The room's process runs only this often, and packets wait for it. */
  readonly wakeEveryMs?: number;
  /** How long each tick takes. */
  readonly tickCostMs?: number;
}

export class Simulation<S extends Shape = Shape> {
  /** The newest 256. */
  readonly overloads: Overload[] = [];
  readonly #game: Game;
  readonly #options: SimulationOptions;
  readonly #readTrace: (path: string) => Trace;
  readonly #random: Random;
  readonly #worker: JobWorker;
  readonly #keeper: SimulatedKeeper;
  #authority: Authority;
  readonly #errors: unknown[] = [];
  readonly #seatsByClient = new WeakMap<object, SimulatedSeat>();
  readonly #seats = new Set<SimulatedSeat>();
  #nowMs = 0;
  #load: Required<RoomLoad> = { wakeEveryMs: 0, tickCostMs: 0 };
  #roomBusyUntilMs = 0;
  #roomAsleepUntilMs = 0;
  #upkeepAtMs = 0;

  constructor(game: Game<S>, options: SimulationOptions, readTrace: (path: string) => Trace) {
    this.#game = untyped(game);
    this.#options = options;
    this.#readTrace = readTrace;
    this.#random = new Random(options.seed ?? 1);
    this.#worker = new JobWorker({ clock: () => this.#roomNowMs, onError: this.#onError });
    this.#keeper = new SimulatedKeeper(options.checkpointMs);
    const { checkpoint } = options;
    const from = checkpoint && openCheckpoint(this.#game.schema, checkpoint);
    this.#authority = this.#openRoom(this.#random.next() * 2 ** 32, from);
    this.#throwErrors();
  }

  /** After a move it is another object, as are its entities and players. */
  get room(): Room<S> {
    return this.#authority.room as unknown as Room<S>;
  }

  /** The bytes that each of the newest 256 kept checkpoints took to send. */
  get checkpointSizes(): readonly number[] {
    return this.#keeper.sizes;
  }

  /** Virtual milliseconds since the start. */
  get now(): number {
    return this.#nowMs;
  }

  /** The player enters the room at once. Their client has its first state a round trip later. */
  join({
    network,
    clockRate = 1,
    trace,
    options,
    account,
  }: SimulatedJoinOptions<S> = {}): SimulatedClient<S> {
    if (!(clockRate > 0 && clockRate <= 100)) {
      throw new RangeError(`clockRate is ${clockRate}. Give a number above 0, up to 100.`);
    }
    const now = (): number => this.#nowMs;
    const seed = this.#random.next() * 2 ** 32;
    const link = new SimulatedLink(now, { ...this.#options.network, ...network, seed });
    if (trace) link.replay(typeof trace === 'string' ? this.#readTrace(trace) : trace);
    const seat = new SimulatedSeat({
      game: this.#game,
      authority: this.#authority,
      admission: { options: this.#game.schema.join.acceptSome(options), account },
      link,
      clockRate,
      now,
      roomNow: () => this.#roomNowMs,
      onError: this.#onError,
    });
    const { client, connection } = seat;
    const freeze = (durationMs: number): void => seat.freeze(durationMs);
    this.#seats.add(seat);
    this.#seatsByClient.set(client, seat);
    this.#throwErrors();
    return Object.assign(client, { link, connection, freeze }) as unknown as SimulatedClient<S>;
  }

  playerOf(client: Client<S>): Player<S> {
    const seat = this.#seatsByClient.get(client);
    if (!seat) throw new TypeError('This client did not join this simulation.');
    return this.#authority.room.playerOf(seat.session) as unknown as Player<S>;
  }

  /** The client's avatar on the authority. Writing to it is what a rule would do. */
  avatarOf(client: Client<S>): Entity<S, S['avatar']> {
    const { avatar, id } = this.playerOf(client);
    if (!avatar) throw new Error(`Player ${id} has no avatar.`);
    return avatar;
  }

  /** All of the room as it is now, for `simulate`'s `checkpoint`. */
  checkpoint(): Uint8Array {
    this.#worker.finish();
    return this.#authority.custody.takeWhole();
  }

  /** Another host takes the room over, and the clients follow it. */
  moveRoom({ crash = false, awayMs = 0 }: RoomMove = {}): void {
    const { kept } = this.#keeper;
    checkDuration(awayMs);
    if (crash && kept.records.size === 0) {
      throw new Error('No checkpoint is kept yet. Give simulate a checkpointMs, and run it.');
    }
    const { custody } = this.#authority;
    if (!crash) custody.stop(() => this.#keeper.keep(custody.takeFinal(), () => {}));
    this.#worker.finish();
    this.#authority.abandon();
    for (const seat of this.#seats) seat.cutOff();
    if (awayMs > 0) this.run(awayMs);

    this.#authority = this.#openRoom(0, openCheckpoint(this.#game.schema, kept.records));
    for (const seat of this.#seats) {
      const session = this.#authority.sessions.get(seat.session.id);
      if (session) seat.follow(session);
      else seat.lose();
    }
    this.#throwErrors();
  }

  /** Replaces the last load; `{}` lifts it. */
  slowRoom({ wakeEveryMs = 0, tickCostMs = 0 }: RoomLoad): void {
    [wakeEveryMs, tickCostMs].forEach(checkDuration);
    this.#load = { wakeEveryMs, tickCostMs };
  }

  run(durationMs: number): void {
    checkDuration(durationMs);
    const endMs = this.#nowMs + durationMs;
    for (;;) {
      for (const seat of this.#seats) seat.runClient();
      this.#runRoom();
      this.#throwErrors();
      const nextMs = this.#nextEventMs;
      if (nextMs > endMs) break;
      this.#nowMs = Math.max(this.#nowMs, nextMs);
    }
    this.#nowMs = endMs;
  }

  #openRoom(seed: number, checkpoint: Checkpoint | undefined): Authority {
    return new Authority(this.#game, {
      code: 'SIMULATED',
      seed,
      worker: this.#worker,
      keeper: this.#keeper,
      tokenOf: (connection) => String(this.#authority.connections.indexOf(connection)),
      from: checkpoint && {
        checkpoint,
        holdSeat: ({ mail }) =>
          new Connection(this.#roomNowMs, { mail, gateMarginMs: GATE_MARGIN_MS.server }),
      },
      onError: this.#onError,
      onOverload: (overload) => {
        if (this.overloads.push(overload) > 256) this.overloads.shift();
      },
      afterTick: () => {
        this.#roomBusyUntilMs = this.#roomNowMs + this.#load.tickCostMs;
      },
    });
  }

  get #roomNowMs(): number {
    return Math.max(this.#nowMs, this.#roomBusyUntilMs);
  }

  get #roomFreeAtMs(): number {
    return Math.max(this.#roomBusyUntilMs, this.#roomAsleepUntilMs);
  }

  get #nextEventMs(): number {
    const roomMs = Math.min(this.#worker.nextRunMs, this.#upkeepAtMs);
    let nextMs = this.#roomFreeAtMs > this.#nowMs ? this.#roomFreeAtMs : roomMs;
    for (const seat of this.#seats) nextMs = Math.min(nextMs, seat.nextClientEventMs);
    return nextMs;
  }

  /** Network input first, then jobs, as on a server. */
  #runRoom(): void {
    if (this.#nowMs < this.#roomFreeAtMs) return;
    const isUpkeepDue = this.#nowMs >= this.#upkeepAtMs;
    if (isUpkeepDue) this.#upkeepAtMs = this.#nowMs + UPDATE_INTERVAL_MS;
    for (const seat of this.#seats) {
      seat.runRoomSide(isUpkeepDue);
      if (seat.isOver) this.#seats.delete(seat);
    }
    if (isUpkeepDue && this.#options.checkpoint) {
      for (const connection of this.#authority.connections) connection.update(this.#roomNowMs);
    }
    this.#worker.run();
    if (this.#worker.nextRunMs > this.#roomNowMs) {
      this.#roomAsleepUntilMs = this.#nowMs + this.#load.wakeEveryMs;
    }
  }

  readonly #onError = (error: unknown): void => {
    if (this.#options.onError) this.#options.onError(error);
    else this.#errors.push(error);
  };

  #throwErrors(): void {
    const errors = this.#errors.splice(0);
    if (errors.length > 0) throw errors[0];
  }
}
