/** The `room` and `player` that a game's rules are handed. */
import { ConnectionError } from '../../transport/errors.js';
import type { Random } from '../../transport/random.js';
import type { Values } from '../game/record-type.js';
import type { JobId, JobTiming, Player, Room } from '../game/rules.js';
import type { Shape } from '../game/schema.js';
import type { Entity } from '../game/state.js';
import { encodeMessage } from '../replication/message.js';
import type { Replica } from '../replication/replica.js';
import type { RoomEntities } from './room-entities.js';
import type { Session } from './session.js';

/** A reason must fit one signal. */
const MAX_KICK_LENGTH = 1000;

type AnyEntity = Entity<Shape, string>;

export interface RoomParts {
  readonly code: string;
  readonly entities: RoomEntities;
  readonly sessions: ReadonlyMap<number, Session>;
  readonly random: Random;
  readonly clock: () => number;
}

export class RoomApi implements Room<Shape> {
  readonly code: string;
  readonly #parts: RoomParts;
  readonly #players = new WeakMap<Session, Player<Shape>>();

  constructor(parts: RoomParts) {
    this.#parts = parts;
    this.code = parts.code;
  }

  get tick(): number {
    return this.#parts.entities.tick;
  }

  get players(): Player<Shape>[] {
    return [...this.#parts.sessions.values()].map((session) => this.playerOf(session));
  }

  spawn(type: string, values: Values = {}, { owner }: { owner?: Player<Shape> } = {}): AnyEntity {
    const { entities } = this.#parts;
    const known = entities.game.schema.entities.named(type);
    return this.entityOf(entities.spawn(known, values, this.#sessionOf(owner)));
  }

  despawn(entity: { readonly id: number }): void {
    const { entities } = this.#parts;
    entities.despawn(entities.stateOf(entity));
  }

  teleport(entity: { readonly id: number }, values: object): void {
    const { entities } = this.#parts;
    entities.teleport(entities.stateOf(entity), values as Values);
  }

  all(type: string): AnyEntity[] {
    const { entities } = this.#parts;
    return entities.all(entities.game.schema.entities.named(type)) as AnyEntity[];
  }

  get(type: string, id: number): AnyEntity | undefined {
    const { entities } = this.#parts;
    const wanted = entities.game.schema.entities.named(type);
    const state = entities.find(id);
    return state?.type === wanted ? this.entityOf(state) : undefined;
  }

  ownerOf(entity: { readonly id: number }): Player<Shape> | undefined {
    const { entities, sessions } = this.#parts;
    const session = sessions.get(entities.stateOf(entity).ownerId);
    return session && this.playerOf(session);
  }

  setOwner(entity: { readonly id: number }, owner: Player<Shape> | undefined): void {
    const { entities } = this.#parts;
    entities.setOwner(entities.stateOf(entity), this.#sessionOf(owner));
  }

  schedule(name: string, args: Values, timing: JobTiming<Shape> = {}): JobId {
    const { entities } = this.#parts;
    entities.assertUnlocked('schedule', name);
    return entities.jobs.schedule(name, args, timing, this.#sessionOf(timing.owner)?.id ?? 0);
  }

  cancel(job: JobId): boolean {
    return this.#parts.entities.jobs.cancel(job);
  }

  broadcast(name: string, values: Values): void {
    const { entities, sessions } = this.#parts;
    const bytes = encodeMessage(entities.game.schema.toClient, { name, values });
    for (const session of sessions.values()) session.sendMessage(bytes);
  }

  random(): number {
    return this.#parts.random.next();
  }

  entityOf(state: Replica): AnyEntity {
    return this.#parts.entities.viewOf(state) as unknown as AnyEntity;
  }

  playerOf(session: Session): Player<Shape> {
    const known = this.#players.get(session);
    if (known) return known;
    const { entities, clock } = this.#parts;
    const room = this;
    const player: Player<Shape> = {
      id: session.id,
      account: session.account,
      get avatar() {
        const { avatar } = session.referee;
        return avatar && room.entityOf(avatar.state);
      },
      get stats() {
        return session.stats;
      },
      send: (name, values) =>
        session.sendMessage(encodeMessage(entities.game.schema.toClient, { name, values })),
      lookFrom: (entity) => session.lookFrom(entity && entities.stateOf(entity)),
      kick(message) {
        const reason = new ConnectionError('refused', String(message).slice(0, MAX_KICK_LENGTH));
        session.kick(reason, clock());
      },
    };
    this.#players.set(session, player);
    return player;
  }

  #sessionOf(player: Player<Shape> | undefined): Session | undefined {
    if (!player) return undefined;
    const session = this.#parts.sessions.get(player.id);
    if (session && this.playerOf(session) === player) return session;
    throw new Error(`Player ${player.id} is not in this room, so can own nothing in it.`);
  }
}
