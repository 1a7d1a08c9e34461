/** A room's entities as its rules see them: writable, and marked dirty by every assignment. */
import type { Game } from '../game/define-game.js';
import type { EntityType } from '../game/entity-type.js';
import { type FieldInfo, fieldNamed, type Values } from '../game/record-type.js';
import type { Backing, Writer } from '../world/backing.js';
import { DirtyMarks } from '../world/dirty-marks.js';
import { EntityState, INSTANT } from '../world/entity-state.js';
import { EntityView } from '../world/entity-view.js';
import { AVATAR_SPAN_MARGIN_MS, Mover } from '../world/mover.js';
import { World } from '../world/world.js';
import { WorldView } from '../world/world-view.js';
import type { Session } from './session.js';

const MAX_ENTITIES = 1_000_000;

export class RoomEntities {
  readonly world = new World();
  readonly dirty = new DirtyMarks();
  /** For `move` and for rewinding. */
  readonly past: WorldView;
  /** The tick that is running, or ran last. */
  tick = 0;
  /** What changes are stamped with: the tick that is running, or else the next. */
  writeTick = 1;
  /** While `move` runs, nothing but its own avatar may change. */
  isMoving = false;
  private readonly views = new WeakMap<EntityState, EntityView>();
  private readonly states = new WeakMap<object, EntityState>();
  private nextId = 1;
  private count = 0;

  constructor(
    readonly game: Game,
    private readonly sessions: ReadonlyMap<number, Session>,
  ) {
    this.past = new WorldView(game.schema, this.world);
  }

  viewOf(entity: EntityState): EntityView {
    let view = this.views.get(entity);
    if (!view) {
      view = new EntityView(new PresentBacking(this, entity));
      this.views.set(entity, view);
      this.states.set(view, entity);
    }
    return view;
  }

  find(id: number): EntityState | undefined {
    const entity = this.world.find(id);
    return entity?.isDespawned ? undefined : entity;
  }

  /** Takes any view of an entity of this room, present or rewound. */
  stateOf(view: { readonly id: number }): EntityState {
    const entity =
      this.states.get(view) ?? (view instanceof EntityView && this.world.find(view.id));
    if (entity) return entity;
    throw new TypeError('This is not an entity of the room. Pass one from spawn, get or all.');
  }

  spawn(type: EntityType, given: Values, owner: Session | undefined): EntityState {
    this.assertNotMoving(`spawn a ${type.name}`);
    const isAvatar = owner !== undefined && type === this.game.schema.avatar;
    if (isAvatar && owner.referee.avatar) {
      throw new Error(`Player ${owner.id} has an avatar already. Despawn or teleport that one.`);
    }
    if (this.count >= MAX_ENTITIES) {
      throw new RangeError(`A room holds at most ${MAX_ENTITIES} entities. Despawn some.`);
    }
    const values = type.slots.map(({ codec }) => codec.initial);
    for (const [field, value] of toStored(type, given)) values[field.index] = value;
    const entity = new EntityState(this.nextId++, type, values, this.writeTick);
    this.count++;
    entity.ownerId = owner?.id ?? 0;
    owner?.owned.add(entity);
    this.world.add(entity);
    this.dirty.markSpawned(entity);
    if (isAvatar) {
      this.endWait(entity, owner);
      const mover = new Mover(this.game, this.past, entity.id, owner.id);
      owner.referee.setAvatar({ state: entity, mover });
    }
    return entity;
  }

  despawn(entity: EntityState): void {
    this.assertNotMoving(`despawn a ${entity.type.name}`);
    if (entity.isDespawned) return;
    this.count--;
    this.sessions.get(entity.ownerId)?.owned.delete(entity);
    this.pilotOf(entity)?.referee.setAvatar(undefined);
    this.world.despawn(entity, this.writeTick);
    this.dirty.mark(entity, 0);
  }

  teleport(entity: EntityState, given: Values): void {
    this.assertNotMoving(`teleport a ${entity.type.name}`);
    const changes = toStored(entity.type, given);
    for (const [field] of changes) this.assertWritable(entity, field);
    const pilot = this.pilotOf(entity);
    if (pilot) this.endWait(entity, pilot);
    for (const [field, value] of changes) this.write(entity, field, value, INSTANT);
    this.commit(entity, entity.type.teleport, this.stampFor(entity), this.stampFor(entity));
    pilot?.referee.correct('server-write', true);
  }

  /** A write from outside `move`. To a despawned entity it does nothing. */
  write(entity: EntityState, field: FieldInfo, value: unknown, glideTicks = 1): void {
    this.assertWritable(entity, field);
    if (entity.isDespawned) return;
    const tick = this.stampFor(entity);
    if (this.commit(entity, field, value, tick, tick - glideTicks)) {
      this.pilotOf(entity)?.referee.onOutsideWrite(field, this.writeTick);
    }
  }

  commit(
    entity: EntityState,
    field: FieldInfo,
    value: unknown,
    tick: number,
    heldUntil?: number,
  ): boolean {
    const changed = this.world.set(entity, field, value, tick, heldUntil);
    if (changed) this.dirty.mark(entity, field.bit);
    return changed;
  }

  /** Long enough for the slowest client whose `move` could depend on the effect. */
  noticeTicks(entity: EntityState, field: FieldInfo): number {
    if (this.dirty.isNew(entity)) return 0;
    const { tickMs, settings } = this.game.schema;
    const pilot = this.pilotOf(entity);
    let noticeMs = 0;
    for (const session of this.sessions.values()) {
      const reads = session.referee.avatar?.mover.worldReads.get(entity.type) ?? 0;
      const isTouched = !pilot || session === pilot || reads & field.bit;
      if (isTouched) noticeMs = Math.max(noticeMs, session.noticeMs);
    }
    return Math.min(Math.ceil(noticeMs / tickMs), Math.floor(settings.maxNoticeMs / tickMs + 1e-9));
  }

  /** The session whose avatar this is. */
  private pilotOf(entity: EntityState): Session | undefined {
    const owner = this.sessions.get(entity.ownerId);
    return owner?.referee.avatar?.state === entity ? owner : undefined;
  }

  /** A write to an avatar lands between its last input and its next. */
  private stampFor(entity: EntityState): number {
    return entity.ownTick === undefined ? this.writeTick : entity.ownTick + 1;
  }

  private endWait(entity: EntityState, pilot: Session): void {
    pilot.timeline.skipTo(this.tick);
    entity.ownTick = pilot.timeline.tick;
  }

  private assertWritable(entity: EntityState, field: FieldInfo): void {
    this.assertNotMoving(`write ${field.path}`);
    if (field.initialOnly && !(this.dirty.isNew(entity) && entity.spawnTick === this.writeTick)) {
      throw new TypeError(
        `${field.path} is initialOnly. Set it in the tick that spawns the entity.`,
      );
    }
  }

  private assertNotMoving(deed: string): void {
    if (this.isMoving) throw new Error(`move cannot ${deed}. Do it in an action.`);
  }
}

function toStored(type: EntityType, given: Values): [FieldInfo, unknown][] {
  return Object.entries(given)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => {
      const field = fieldNamed(type.name, type.fields, name);
      return [field, EntityView.toStored(field, value)];
    });
}

class PresentBacking implements Backing, Writer {
  readonly id: number;
  readonly type: EntityType;
  readonly tickMs: number;
  readonly writer: Writer = this;

  constructor(
    private readonly room: RoomEntities,
    private readonly entity: EntityState,
  ) {
    this.id = entity.id;
    this.type = entity.type;
    this.tickMs = room.game.schema.tickMs;
  }

  /** The first tick that no input has run yet. */
  get effectTick(): number {
    return this.room.tick + 1;
  }

  read(field: FieldInfo): unknown {
    return this.entity.values[field.index];
  }

  resolve(id: number): object | null {
    const target = this.room.find(id);
    return target ? this.room.viewOf(target) : null;
  }

  write(field: FieldInfo, value: unknown): void {
    this.room.write(this.entity, field, value);
  }

  noticeTicks(field: FieldInfo): number {
    return this.room.noticeTicks(this.entity, field);
  }

  oldestNeededTick(): number {
    const { ownTick } = this.entity;
    if (ownTick !== undefined) return ownTick - AVATAR_SPAN_MARGIN_MS / this.tickMs;
    return this.room.tick - this.room.game.schema.historyTicks;
  }
}
