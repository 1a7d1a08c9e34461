/** Runs the game's `move` for one avatar. The authority and the owner both do it through this. */
import type { Game } from '../schema/define-game.js';
import type { EntityType } from '../schema/entity-type.js';
import type { Mask } from '../schema/mask.js';
import type { FieldInfo, RecordType, Values } from '../schema/record-type.js';
import type { Shape } from '../schema/schema.js';
import type { MovingAvatar, RecordOf } from '../schema/state.js';
import { isThenable, refusePromise } from '../schema/thenable.js';
import type { Backing, Writer } from '../state/backing.js';
import { EntityView } from '../state/entity-view.js';
import type { Reads, Viewer, WorldView } from './world-view.js';

/** Observers draw an avatar a little in the past, so its ended spans are kept this long. */
export const AVATAR_SPAN_MARGIN_MS = 1000;
const MAX_ACTIONS_PER_MOVE = 64;

export interface Step {
  readonly tick: number;
  readonly input: Values;
  readonly guessed: boolean;
}

export interface Action {
  readonly type: RecordType;
  readonly args: Values;
}

export interface Move {
  /** By slot. */
  readonly values: readonly unknown[];
  readonly actions: readonly Action[];
  readonly failure?: { readonly error: unknown };
}

/** No keys held. Where the player was aiming stays, and so does a choice. */
export function restingInput(type: RecordType, last: Values | undefined): Values {
  return type.build(({ kind, name, codec }) =>
    (kind === 'aim' || kind === 'choice') && last ? last[name] : codec.initial,
  );
}

export class Mover implements Backing, Writer {
  readonly type: EntityType;
  readonly tickMs: number;
  readonly writer: Writer = this;
  effectTick = 0;
  /** The fields that `move` has ever assigned. These are predicted; the rest only replicate. */
  predictedMask: Mask;
  /** By slot, the last tick on which it did. */
  readonly assignedAt: number[] = [];
  /** The avatar's own fields that it has ever read. */
  readMask: Mask;
  readonly worldReads: Reads = new Map();
  private readonly me: EntityView;
  private values: unknown[] = [];

  /** `viewer` is given on the authority. */
  constructor(
    private readonly game: Game,
    private readonly world: WorldView,
    readonly id: number,
    private readonly viewer?: Viewer,
  ) {
    this.type = game.schema.avatar;
    this.predictedMask = this.readMask = this.type.noSlots;
    this.tickMs = game.schema.tickMs;
    this.me = new EntityView(this);
  }

  /** If `move` throws, what it did until then stands, as it does on the other side. An `async` one does nothing. */
  run(
    before: readonly unknown[],
    { tick, input, guessed }: Step,
    replaying: boolean,
    worldTick: number = tick - 1,
  ): Move {
    const { schema, rules } = this.game;
    const { viewer, me } = this;
    const actions: Action[] = [];
    const act = (name: string, args: Values): void => {
      if (actions.length >= MAX_ACTIONS_PER_MOVE) {
        throw new RangeError(`move can act at most ${MAX_ACTIONS_PER_MOVE} times in a tick.`);
      }
      const type = schema.actions.named(name);
      actions.push({ type, args: type.accept(args) });
    };
    this.values = before.slice();
    this.effectTick = tick;
    const reads = viewer && this.worldReads;
    this.world.viewpoint = { valueTick: worldTick, effectTick: tick, self: me, viewer, reads };
    const dt = 1 / schema.settings.tickRate;
    const context = { dt, tick, world: this.world.state, replaying, guessed, act };
    try {
      const result: unknown = rules.move(
        me as MovingAvatar<Shape>,
        input as RecordOf<Shape['input']>,
        context,
      );
      if (!isThenable(result)) return { values: this.values, actions };
      return { values: before, actions: [], failure: { error: refusePromise('move', result) } };
    } catch (error) {
      return { values: this.values, actions, failure: { error } };
    }
  }

  read(field: FieldInfo): unknown {
    this.readMask |= field.bit;
    return field.bit & this.type.ownerMask ? this.values[field.index] : undefined;
  }

  hasAssignedAfter({ index }: FieldInfo, tick: number): boolean {
    return (this.assignedAt[index] ?? tick) > tick;
  }

  resolve(id: number): object | null {
    return this.world.resolve(id);
  }

  write(field: FieldInfo, value: unknown): void {
    if (field.initialOnly || !(field.bit & this.type.ownerMask)) {
      const hidden = field.audience === 'others' ? 'skipOwner' : 'serverOnly';
      const condition = field.initialOnly ? 'initialOnly' : hidden;
      throw new TypeError(`${field.path} is ${condition}, so move cannot write it.`);
    }
    this.predictedMask |= field.bit;
    this.assignedAt[field.index] = this.effectTick;
    this.values[field.index] = value;
  }

  /** Both sides run this move, so neither needs notice. */
  noticeTicks(): number {
    return 0;
  }

  oldestNeededTick(): number {
    return this.effectTick - AVATAR_SPAN_MARGIN_MS / this.tickMs;
  }
}
