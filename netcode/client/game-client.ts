/** The `Client` interface, on top of the loop. Whoever makes it calls `update` and gives the clock. */
import type { Connection, Interceptor } from '../../transport/connection.js';
import type { Game } from '../game/define-game.js';
import type { Values } from '../game/record-type.js';
import type { Schema, Shape } from '../game/schema.js';
import type { OwnAvatar, Seen } from '../game/state.js';
import type { Client, ClientEvents, ClientStats, Frame } from './client.js';
import { ClientLoop } from './client-loop.js';
import type { EntityEvent } from './entity-events.js';
import { Listeners } from './listeners.js';
import { Mailbox } from './messages.js';
import type { Correction } from './prediction.js';

const KEPT_CORRECTIONS = 256;
const MAX_ENTITIES = 2_000_000;

type AnySeen = Seen<Shape, string>;

export interface ClientSetup {
  readonly game: Game;
  readonly connection: Connection;
  readonly room: string;
  readonly clock: () => number;
  /** A room that sends more ends the connection. Default: a little over what a room can hold. */
  readonly maxEntities?: number;
  /** The first snapshot is in, and the clock is set. */
  readonly onReady?: () => void;
  /** Gets the errors that no listener does. */
  readonly onError: (error: unknown) => void;
}

export class GameClient implements Client {
  readonly room: string;
  readonly #schema: Schema;
  readonly #connection: Connection;
  readonly #clock: () => number;
  readonly #loop: ClientLoop;
  readonly #mailbox: Mailbox;
  readonly #events: Listeners;
  readonly #actions: Listeners;
  readonly #errors: Listeners;
  #corrections: readonly Correction[] = [];
  #correctionCount = 0;

  constructor({
    game,
    connection,
    room,
    clock,
    maxEntities = MAX_ENTITIES,
    onReady,
    onError,
  }: ClientSetup) {
    const errors = new Listeners(onError);
    const report = (error: unknown): void =>
      errors.has('error') ? errors.emit('error', error) : onError(error);
    this.room = room;
    this.#schema = game.schema;
    this.#connection = connection;
    this.#clock = clock;
    this.#errors = errors;
    this.#events = new Listeners(report);
    this.#actions = new Listeners(report);
    this.#mailbox = new Mailbox(game.schema, connection, report);
    this.#loop = new ClientLoop(game, connection, maxEntities, {
      onReady: () => onReady?.(),
      onCorrection: (correction) => {
        this.#correctionCount++;
        this.#corrections = [...this.#corrections.slice(1 - KEPT_CORRECTIONS), correction];
        this.#events.emit('correction', correction);
      },
      onAction: ({ type, args }) => this.#actions.emit(type.name, args),
      onInterrupted: (interrupted) => this.#events.emit(interrupted ? 'interrupt' : 'resume'),
      onMigrated: (wentBack) => this.#events.emit('migrate', { wentBack }),
      onError: report,
    });
    connection.whenClosed((reason) => this.#events.emit('close', reason));
  }

  get me(): OwnAvatar<Shape> {
    const { prediction, playback } = this.#loop;
    if (prediction.state) return playback.latest().plain(prediction.state) as OwnAvatar<Shape>;
    throw new Error('This client has no avatar yet. Check hasAvatar, and that onJoin spawns one.');
  }

  get ghost(): OwnAvatar<Shape> | undefined {
    const { prediction, playback } = this.#loop;
    const own = prediction.hasAvatar ? prediction.state : undefined;
    return own && (playback.latest(prediction.settledTick).plain(own) as OwnAvatar<Shape>);
  }

  get hasAvatar(): boolean {
    return this.#loop.prediction.hasAvatar;
  }

  get isHost(): boolean {
    return this.#connection.isLocal;
  }

  get corrections(): readonly Correction[] {
    return this.#corrections;
  }

  get stats(): ClientStats {
    const { interrupted, judgedTick, prediction } = this.#loop;
    const { tick, othersTick } = this.#frame(this.#clock());
    const viewDelayMs = Number.isFinite(othersTick) ? (tick - othersTick) * this.#schema.tickMs : 0;
    return {
      ...this.#connection.stats,
      corrections: this.#correctionCount,
      interrupted,
      tick: prediction.tick,
      judgedTick,
      viewDelayMs,
    };
  }

  /** Predicts the ticks that are due. Returns when to call it next. */
  update(): number {
    const nowMs = this.#clock();
    this.#loop.update(nowMs);
    return this.#loop.wakeAtMs(nowMs);
  }

  all(type: string): AnySeen[] {
    return this.#loop.playback.latest().all(type) as AnySeen[];
  }

  get(type: string, id: number): AnySeen | undefined {
    return this.#loop.playback.latest().get(type, id) as AnySeen | undefined;
  }

  owns({ id }: { readonly id: number }): boolean {
    const { prediction, mirror } = this.#loop;
    const entity = mirror.world.find(id);
    return (
      (prediction.hasAvatar && prediction.state?.id === id) ||
      (entity?.ownerId === 1 && !entity.isDespawned)
    );
  }

  hold(input: Values): void {
    this.#loop.hold(input, this.#clock());
  }

  press(name: string): void {
    this.#loop.press(name, this.#clock());
  }

  draw(timeMs: number = this.#clock()): Frame<Shape> {
    this.update();
    return this.#frame(timeMs);
  }

  send(name: string, message: Values): boolean {
    return this.#mailbox.send(name, message, this.#clock());
  }

  onMessage(name: string, listener: (message: never) => void): () => void {
    return this.#mailbox.listen(name, listener);
  }

  onAction(name: string, listener: (args: never) => void): () => void {
    return this.#actions.add(this.#schema.actions.named(name).name, listener);
  }

  onAdd(type: string, listener: (entity: never) => void): () => void {
    this.update();
    for (const entity of this.all(type)) listener(entity as never);
    return this.#listenTo('add', type, listener);
  }

  onChange(type: string, listener: (entity: never, fields: never) => void): () => void {
    return this.#listenTo('change', type, listener);
  }

  onRemove(type: string, listener: (entity: never) => void): () => void {
    return this.#listenTo('remove', type, listener);
  }

  on(name: keyof ClientEvents, listener: (value: never) => void): () => void {
    const stop = (name === 'error' ? this.#errors : this.#events).add(name, listener);
    const { closeReason } = this.#connection;
    if (name === 'close' && closeReason) listener(closeReason as never);
    return stop;
  }

  intercept(interceptor: Interceptor | undefined): void {
    this.#connection.intercept = interceptor;
  }

  leave(): Promise<boolean> {
    this.#connection.close(this.#clock());
    return new Promise((resolve) =>
      this.#connection.whenClosed(({ undeliveredBytes }) => resolve(undeliveredBytes === 0)),
    );
  }

  #listenTo(event: EntityEvent, type: string, listener: (...args: never[]) => void): () => void {
    return this.#loop.entityEvents.listen(event, this.#schema.entities.named(type).name, listener);
  }

  #frame(timeMs: number): Frame<Shape> {
    if (!Number.isFinite(timeMs)) throw new TypeError(`draw: ${timeMs} is not a time.`);
    const { playback, prediction } = this.#loop;
    const instant = this.#loop.instant(timeMs);
    const scene = playback.frame(instant);
    const own = prediction.hasAvatar ? prediction.state : undefined;
    return {
      me: own && (scene.plain(own) as OwnAvatar<Shape>),
      tick: playback.ownTickAt(instant),
      othersTick: playback.clock.tickAt(instant.roomTimeMs),
      all: (type) => scene.all(type) as AnySeen[],
      get: (type, id) => scene.get(type, id) as AnySeen | undefined,
    };
  }
}
