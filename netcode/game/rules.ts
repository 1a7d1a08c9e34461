/** What a game's rules are given, and what they may do. */
import type { ConnectionStats } from '../../transport/stats.js';
import type { Shape } from './schema.js';
import type {
  Entity,
  EntityByName,
  EntityName,
  EntityValues,
  JobArgs,
  MovingAvatar,
  RecordOf,
  WorldState,
} from './state.js';

export interface PlayerStats extends ConnectionStats {
  /** How far the avatar is behind the room, waiting for inputs. */
  readonly lateMs: number;
  /** Inputs that have arrived ahead of their tick. */
  readonly queuedInputs: number;
  /** Ticks that the room ran on a guess, because the input was too late. */
  readonly guessedTicks: number;
}

export interface Player<S extends Shape> {
  readonly id: number;
  /** The name that the server's `authenticate` gave, if it gave one. */
  readonly account: string | undefined;
  readonly avatar: Entity<S, S['avatar']> | undefined;
  readonly stats: PlayerStats;
  send<Name extends keyof S['toClient'] & string>(
    name: Name,
    message: RecordOf<S['toClient'][Name]>,
  ): void;
  /** Measures this player's view from that entity; with none, from their avatar again. */
  lookFrom(entity: { readonly id: number } | undefined): void;
  /** The player leaves at once, and their connection ends with the code `refused` and this message. */
  kick(message: string): void;
}

/** Names a scheduled job. */
export type JobId = number;

export interface JobTiming<S extends Shape> {
  /** It runs on the first tick that is at least this far off. Default: `everyMs`, or else 0. */
  readonly inMs?: number;
  /** It repeats until it is cancelled, at most once a tick. */
  readonly everyMs?: number;
  /** It is cancelled when this player leaves. */
  readonly owner?: Player<S>;
}

export interface Room<S extends Shape> {
  readonly code: string;
  /** The tick that is running, or ran last. */
  readonly tick: number;
  readonly players: readonly Player<S>[];
  /**
   * An entity of the avatar type with an `owner` becomes that player's avatar. What a player
   * owns is despawned when they leave.
   */
  spawn<Name extends EntityName<S>>(
    type: Name,
    values?: EntityValues<S, Name>,
    options?: { readonly owner?: Player<S> },
  ): Entity<S, Name>;
  despawn(entity: { readonly id: number }): void;
  /** Assigns the values, and has every screen jump to them rather than glide. */
  teleport<Target extends { readonly id: number }>(
    entity: Target,
    values: Partial<Omit<NoInfer<Target>, 'id'>>,
  ): void;
  all<Name extends EntityName<S>>(type: Name): EntityByName<S>[Name][];
  get<Name extends EntityName<S>>(type: Name, id: number): EntityByName<S>[Name] | undefined;
  ownerOf(entity: { readonly id: number }): Player<S> | undefined;
  /** An entity of the avatar type becomes its new owner's avatar, and stops being its last one's. */
  setOwner(entity: { readonly id: number }, owner: Player<S> | undefined): void;
  /** The job is cancelled when an entity among its arguments is despawned. */
  schedule<Name extends keyof S['jobs'] & string>(
    name: Name,
    args: JobArgs<S, S['jobs'][Name]>,
    timing?: JobTiming<S>,
  ): JobId;
  /** Returns whether the job was still waiting. */
  cancel(job: JobId): boolean;
  broadcast<Name extends keyof S['toClient'] & string>(
    name: Name,
    message: RecordOf<S['toClient'][Name]>,
  ): void;
  /** From 0 up to 1, from the room's seed, so that a simulation repeats. */
  random(): number;
}

export interface MoveContext<S extends Shape> {
  /** Seconds in a tick. */
  readonly dt: number;
  readonly tick: number;
  /** Every other entity, as this player may see it at this tick, rounded as on the wire. */
  readonly world: WorldState<S>;
  /** True when this tick has run before: after a correction, or while its cause is looked for. */
  readonly replaying: boolean;
  /** True when the player gave no input for this tick, and this one stands in for it. */
  readonly guessed: boolean;
  /** Has the authority run an action once, when this move is done. */
  act<Name extends keyof S['actions'] & string>(
    name: Name,
    args: RecordOf<S['actions'][Name]>,
  ): void;
}

export interface ActionContext<S extends Shape> {
  readonly player: Player<S>;
  /** The other entities where the player saw them, at most `maxRewindMs` ago. */
  readonly seen: WorldState<S>;
  readonly rewindMs: number;
}

export interface Rules<S extends Shape> {
  onCreate?(room: Room<S>): unknown;
  /** Spawn the player's avatar here. If it throws, the player is refused. */
  onJoin(room: Room<S>, player: Player<S>, options: RecordOf<S['join']>): unknown;
  onLeave?(room: Room<S>, player: Player<S>): unknown;
  /** Runs on the authority and, ahead of it, on the owner's client. It writes only `me`. */
  move(me: MovingAvatar<S>, input: RecordOf<S['input']>, context: MoveContext<S>): void;
  /** Runs on the authority each tick, after the avatars have moved and due jobs have run. */
  onTick?(room: Room<S>, context: { readonly dt: number; readonly tick: number }): unknown;
  readonly actions?: {
    readonly [Name in keyof S['actions']]?: (
      room: Room<S>,
      actor: Entity<S, S['avatar']>,
      args: RecordOf<S['actions'][Name]>,
      context: ActionContext<S>,
    ) => unknown;
  };
  readonly jobs?: {
    readonly [Name in keyof S['jobs']]?: (
      room: Room<S>,
      args: JobArgs<S, S['jobs'][Name]>,
      job: JobId,
    ) => unknown;
  };
  /** Whether a player is told of an entity. Its owner always is. It must change nothing. */
  readonly relevant?: {
    readonly [Name in EntityName<S>]?: (
      entity: Entity<S, Name>,
      player: Player<S>,
      room: Room<S>,
    ) => boolean;
  };
  readonly messages?: {
    readonly [Name in keyof S['toRoom']]?: (
      room: Room<S>,
      player: Player<S>,
      message: RecordOf<S['toRoom'][Name]>,
    ) => unknown;
  };
}
