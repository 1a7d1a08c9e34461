/** Entities as plain values for one moment: a frame to draw, or the newest that is known. */
import { frozen } from '../../schema/codecs/codec.js';
import type { EntityType } from '../../schema/entity-type.js';
import type { FieldInfo } from '../../schema/record-type.js';
import type { Schema } from '../../schema/schema.js';
import type { Spans } from '../../schema/spans.js';
import type { Point } from '../../schema/state.js';
import { effectState } from '../../state/effect-handle.js';
import type { EntityState } from '../../state/entity-state.js';
import { readable } from '../../state/entity-view.js';
import { isInside, sphereOf } from '../../state/spatial-index.js';
import type { World } from '../../state/world.js';

export interface Moment {
  /** The player's own avatar, if there is one. */
  readonly own: EntityState | undefined;
  /** Whether its values are the newest, which the spatial index has. */
  readonly isLatest: boolean;
  shows(entity: EntityState): boolean;
  valueOf(entity: EntityState, field: FieldInfo): unknown;
  effectTickOf(entity: EntityState): number;
}

export class Scene {
  private readonly made = new Map<EntityState, object>();

  constructor(
    private readonly schema: Schema,
    private readonly world: World,
    private readonly moment: Moment,
  ) {}

  get own(): EntityState | undefined {
    return this.moment.own;
  }

  all(name: string): object[] {
    return this.statesOf(this.schema.entities.named(name)).map((entity) => this.plain(entity));
  }

  near(name: string, point: Point, radius: number): object[] {
    const { world, moment } = this;
    const type = this.schema.entities.named(name);
    const sphere = sphereOf(type, point, radius);
    const found = world.search(
      type,
      sphere,
      0,
      moment.isLatest ? undefined : Number.NEGATIVE_INFINITY,
    );
    const isNear = (entity: EntityState): boolean => {
      const values = type.fields.map(
        (field) => field.bit & type.positionMask && moment.valueOf(entity, field),
      );
      return isInside(type, values, sphere);
    };
    return this.statesOf(type, found)
      .filter(isNear)
      .map((entity) => this.plain(entity));
  }

  get(name: string, id: number): object | undefined {
    const type = this.schema.entities.named(name);
    const entity = this.stateOf(id);
    return entity?.type === type ? this.plain(entity) : undefined;
  }

  statesOf(type: EntityType, among = this.world.ofType(type)): EntityState[] {
    const { own } = this;
    const shown = among.filter((entity) => entity.id !== own?.id && this.moment.shows(entity));
    if (own?.type === type) shown.splice(shown.findLastIndex(({ id }) => id < own.id) + 1, 0, own);
    return shown;
  }

  stateOf(id: number): EntityState | undefined {
    if (id === this.own?.id) return this.own;
    const entity = this.world.find(id);
    return entity && this.moment.shows(entity) ? entity : undefined;
  }

  plain(entity: EntityState): object {
    const known = this.made.get(entity);
    if (known) return known;
    const plain: Record<string, unknown> = { id: entity.id };
    for (const field of entity.type.fields) {
      const { name, kind, index, refersTo } = field;
      const newest = entity.values[index];
      if (newest === undefined) {
        plain[name] = undefined;
      } else if (kind === 'effect') {
        const tick = this.moment.effectTickOf(entity);
        plain[name] = effectState(newest as Spans, tick, this.schema.tickMs);
      } else if (refersTo !== undefined) {
        // Looked up when asked for, since references can be long chains, or circles.
        const stored = this.moment.valueOf(entity, field);
        const get = (): unknown => readable(field, stored, (id) => this.get(refersTo, id) ?? null);
        Object.defineProperty(plain, name, { enumerable: true, get });
      } else {
        plain[name] = frozen(this.moment.valueOf(entity, field));
      }
    }
    this.made.set(entity, Object.freeze(plain));
    return plain;
  }
}
