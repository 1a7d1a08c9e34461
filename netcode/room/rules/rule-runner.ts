/** Calls a game's rules with what they are promised. One that throws is reported, and the room goes on. */

import type { Message } from '../../protocol/message.js';
import type { Replica } from '../../replication/replica.js';
import type { Values } from '../../schema/record-type.js';
import type { CloseReason, LeaveReason, Rules } from '../../schema/rules.js';
import type { Schema, Shape } from '../../schema/schema.js';
import { isThenable, refusePromise } from '../../schema/thenable.js';
import type { Action } from '../../simulation/mover.js';
import type { TickListener } from '../../simulation/tick.js';
import type { EntityState } from '../../state/entity-state.js';
import type { Avatar } from '../inputs/avatar.js';
import { rewindFor } from '../inputs/rewind.js';
import type { PlayersTurn } from '../inputs/run-inputs.js';
import type { RoomEntities } from '../room-entities.js';
import type { Seat } from '../seats/seat.js';
import type { AsyncRules, Failure } from './async-rules.js';
import type { DerivedState } from './derived-state.js';
import type { RoomApi } from './room-api.js';

type OnDone = (failure?: Failure) => void;

export class RuleRunner implements TickListener<PlayersTurn> {
  private readonly schema: Schema;
  private readonly rules: Rules<Shape>;

  constructor(
    private readonly entities: RoomEntities,
    private readonly seats: ReadonlyMap<number, Seat>,
    private readonly room: RoomApi,
    private readonly roomKey: string,
    private readonly asyncRules: AsyncRules,
    private readonly derived: DerivedState,
    private readonly report: (rule: string, error: unknown) => void,
  ) {
    ({ schema: this.schema, rules: this.rules } = entities.game);
  }

  buildDerived(onDone: OnDone): void {
    this.derived.build(this.room, onDone);
  }

  onCreate(onDone: OnDone): void {
    this.asyncRules.run('onCreate', () => this.rules.onCreate?.(this.room), onDone);
  }

  onJoin(seat: Seat, options: Values, onDone: OnDone): void {
    const { room, rules } = this;
    const rule = (): unknown =>
      room.including(seat, () => rules.onJoin(room, room.playerOf(seat), options as never));
    this.asyncRules.run('onJoin', rule, onDone);
  }

  onPresence(seat: Seat, isAway: boolean): void {
    const name = isAway ? 'onAway' : 'onReturn';
    this.asyncRules.run(name, () => this.rules[name]?.(this.room, this.room.playerOf(seat)));
  }

  onLeave(seat: Seat, onDone: OnDone): void {
    const { room, rules } = this;
    const context = { reason: seat.leaveReason as LeaveReason, key: `${this.roomKey}.${seat.id}` };
    this.asyncRules.run(
      'onLeave',
      () => rules.onLeave?.(room, room.playerOf(seat), context),
      onDone,
    );
  }

  onClose(reason: CloseReason, onDone: OnDone): void {
    const context = { reason, key: this.roomKey };
    this.asyncRules.run('onClose', () => this.rules.onClose?.(this.room, context), onDone);
  }

  onMessage(seat: Seat, { name, values }: Message): void {
    const { room, rules } = this;
    this.asyncRules.run(`messages.${name}`, () =>
      rules.messages?.[name]?.(room, room.playerOf(seat), values as never),
    );
  }

  onTick(): void {
    const context = { dt: 1 / this.schema.settings.tickRate, tick: this.entities.tick };
    this.asyncRules.run('onTick', () => this.rules.onTick?.(this.room, context));
  }

  runDueJobs(): void {
    this.entities.jobs.runDue(this.entities.tick, (name, args, id) =>
      this.asyncRules.run(`jobs.${name}`, () =>
        this.rules.jobs?.[name]?.(this.room, args as never, id),
      ),
    );
  }

  /** A rule that throws, or is `async`, hides the entity. */
  isRelevant(entity: Replica, seat: Seat): boolean {
    const { room, entities } = this;
    const { name } = entity.type;
    entities.lockedBy = 'relevant';
    try {
      const answer = this.rules.relevant?.[name]?.(
        room.entityOf(entity),
        room.playerOf(seat),
        room,
      );
      if (isThenable(answer)) throw refusePromise('relevant', answer);
      return Boolean(answer);
    } catch (error) {
      // It is asked once more as an entity goes, by when its owner may have gone too.
      if (!entity.isDespawned) this.report(`relevant.${name}`, error);
      return false;
    } finally {
      entities.lockedBy = undefined;
    }
  }

  /** In the present, against the others as the player saw them. */
  onAction({ type, args }: Action, { seat, entity, step }: PlayersTurn): void {
    if (!seat.isPlaying) return;
    const { room, rules } = this;
    const { tick, past } = this.entities;
    const { rewindMs, ...moment } = rewindFor(this.schema, tick, step, this.avatarOf);
    const self = room.entityOf(entity.state);
    past.viewpoint = { ...moment, self, viewer: { playerId: seat.id, visibility: seat.view } };
    const context = { player: room.playerOf(seat), seen: past.state, rewindMs };
    entity.actingLateTicks = tick - step.tick;
    this.asyncRules.run(`actions.${type.name}`, () =>
      rules.actions?.[type.name]?.(room, self, args as never, context),
    );
    entity.actingLateTicks = undefined;
  }

  onError(error: unknown): void {
    this.report('move', error);
  }

  private readonly avatarOf = (entity: EntityState): Avatar | undefined => {
    const avatar = this.seats.get(entity.ownerId)?.avatar;
    return avatar?.state === entity ? avatar : undefined;
  };
}
