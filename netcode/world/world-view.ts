/** The world, read-only, as one player may see it at one moment. Point it, then hand it to a rule. */
import type { EntityType } from '../game/entity-type.js';
import type { FieldInfo } from '../game/record-type.js';
import type { Schema, Shape } from '../game/schema.js';
import type { WorldState } from '../game/state.js';
import type { Backing } from './backing.js';
import type { EntityState } from './entity-state.js';
import { EntityView } from './entity-view.js';
import type { World } from './world.js';

/** What a player's `move` has ever read of other entities: a mask of fields, by type. */
export type Reads = Map<EntityType, number>;

export interface Viewpoint {
  readonly valueTick: number;
  readonly effectTick: number;
  /** The viewer's own avatar. It is left out of lists, and references to it lead here. */
  readonly self: { readonly id: number } | undefined;
  /** On the authority, whose values are exact and complete: the player to round and hide for. */
  readonly playerId?: number;
  readonly reads?: Reads;
}

export class WorldView {
  viewpoint: Viewpoint = { valueTick: 0, effectTick: 0, self: undefined };
  readonly state: WorldState<Shape>;
  private readonly views = new WeakMap<EntityState, EntityView>();

  constructor(
    readonly schema: Schema,
    private readonly world: World,
  ) {
    const state = {
      all: (name: string): object[] => this.all(this.consult(name)),
      get: (name: string, id: number): object | undefined => this.get(this.consult(name), id),
    };
    this.state = state as WorldState<Shape>;
  }

  resolve(id: number): object | null {
    const { self } = this.viewpoint;
    if (id === self?.id) return self;
    const entity = this.world.find(id);
    return entity && this.shows(entity) ? this.viewOf(entity) : null;
  }

  read(entity: EntityState, field: FieldInfo): unknown {
    const { valueTick, playerId, reads } = this.viewpoint;
    const { type } = entity;
    reads?.set(type, (reads.get(type) ?? 0) | field.bit);
    // An effect's spans say for themselves when they hold, so the newest list is right for any tick.
    const value =
      field.kind === 'effect' ? entity.values[field.index] : entity.at(field, valueTick);
    if (playerId === undefined) return value;
    const isVisible = type.visibleMask(entity.ownerId === playerId) & field.bit;
    return isVisible ? field.codec.round(value) : undefined;
  }

  private consult(name: string): EntityType {
    const type = this.schema.entities.named(name);
    const { reads } = this.viewpoint;
    reads?.set(type, reads.get(type) ?? 0);
    return type;
  }

  private all(type: EntityType): EntityView[] {
    const shown = this.world.ofType(type).filter((entity) => this.shows(entity));
    return shown.map((entity) => this.viewOf(entity));
  }

  private get(type: EntityType, id: number): EntityView | undefined {
    const entity = this.world.find(id);
    return entity?.type === type && this.shows(entity) ? this.viewOf(entity) : undefined;
  }

  private shows(entity: EntityState): boolean {
    return entity.existsAt(this.viewpoint.valueTick) && entity.id !== this.viewpoint.self?.id;
  }

  private viewOf(entity: EntityState): EntityView {
    let view = this.views.get(entity);
    if (!view) {
      view = new EntityView(new SeenBacking(this, entity));
      this.views.set(entity, view);
    }
    return view;
  }
}

class SeenBacking implements Backing {
  readonly id: number;
  readonly type: EntityType;
  readonly tickMs: number;

  constructor(
    private readonly from: WorldView,
    private readonly entity: EntityState,
  ) {
    this.id = entity.id;
    this.type = entity.type;
    this.tickMs = from.schema.tickMs;
  }

  get effectTick(): number {
    return this.from.viewpoint.effectTick;
  }

  read(field: FieldInfo): unknown {
    return this.from.read(this.entity, field);
  }

  resolve(id: number): object | null {
    return this.from.resolve(id);
  }
}
