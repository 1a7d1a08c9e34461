/** Calls a game's rules with what they are promised. One that throws is reported, and the room goes on. */
import type { Values } from '../game/record-type.js';
import type { Rules } from '../game/rules.js';
import type { Schema, Shape } from '../game/schema.js';
import type { Message } from '../replication/message.js';
import type { Replica } from '../replication/replica.js';
import type { EntityState } from '../world/entity-state.js';
import type { Action } from '../world/mover.js';
import type { TimelineStep } from './input-timeline.js';
import { RuleError } from './problems.js';
import type { RoomApi } from './room-api.js';
import type { RoomEntities } from './room-entities.js';
import type { Session } from './session.js';

export class RuleRunner {
  private readonly schema: Schema;
  private readonly rules: Rules<Shape>;

  constructor(
    private readonly entities: RoomEntities,
    private readonly room: RoomApi,
    private readonly onError: (error: RuleError) => void,
    private readonly onUnfinished: (rule: Promise<unknown>) => void,
  ) {
    ({ schema: this.schema, rules: this.rules } = entities.game);
  }

  onCreate(): void {
    this.run('onCreate', () => this.rules.onCreate?.(this.room));
  }

  /** Returns whether it ran to its end. */
  onJoin(session: Session, options: Values): boolean {
    return this.run('onJoin', () =>
      this.rules.onJoin(this.room, this.room.playerOf(session), options as never),
    );
  }

  onLeave(session: Session): void {
    this.run('onLeave', () => this.rules.onLeave?.(this.room, this.room.playerOf(session)));
  }

  onMessage(session: Session, { name, values }: Message): void {
    const { room, rules } = this;
    this.run(`messages.${name}`, () =>
      rules.messages?.[name]?.(room, room.playerOf(session), values as never),
    );
  }

  onTick(): void {
    const context = { dt: 1 / this.schema.settings.tickRate, tick: this.entities.tick };
    this.run('onTick', () => this.rules.onTick?.(this.room, context));
  }

  runDueJobs(): void {
    this.entities.jobs.runDue(this.entities.tick, (name, args, id) =>
      this.run(`jobs.${name}`, () => this.rules.jobs?.[name]?.(this.room, args as never, id)),
    );
  }

  move(session: Session, step: TimelineStep): void {
    const { avatar } = session.referee;
    if (!avatar) return;
    const { actions } = avatar.run(step, (error) => this.report('move', error));
    for (const action of actions) this.act(session, avatar.state, action, step);
  }

  /** A rule that throws hides the entity. */
  isRelevant(entity: Replica, session: Session): boolean {
    const { room, entities } = this;
    const { name } = entity.type;
    entities.lockedBy = 'relevant';
    try {
      return Boolean(
        this.rules.relevant?.[name]?.(room.entityOf(entity), room.playerOf(session), room),
      );
    } catch (error) {
      this.report(`relevant.${name}`, error);
      return false;
    } finally {
      entities.lockedBy = undefined;
    }
  }

  /** In the present, against the others as the player saw them. */
  private act(session: Session, actor: Replica, { type, args }: Action, step: TimelineStep): void {
    const { room, rules } = this;
    const { tick, past } = this.entities;
    const { tickMs, ticksPerSnapshot, settings } = this.schema;
    const lateMs = (tick - step.tick) * tickMs + step.sight.delayMs;
    const rewindMs = Math.min(settings.maxRewindMs, lateMs);
    // A late avatar, or an entity that updates seldom, was drawn behind the rest. The cap counts
    // from its own present, or running a little late would make a player hard to hit.
    const tickOf = (entity: EntityState): number => {
      const seenTick = tick - (lateMs + (step.sight.behindMs.get(entity.id) ?? 0)) / tickMs;
      const oldestTick = (entity.ownTick ?? tick) - settings.maxRewindMs / tickMs;
      return Math.max(seenTick, oldestTick) - (entity.type.updateInterval - 1) * ticksPerSnapshot;
    };
    const valueTick = tick - rewindMs / tickMs;
    const self = room.entityOf(actor);
    const viewer = { playerId: session.id, visibility: session.feed.view };
    past.viewpoint = { valueTick, effectTick: Math.floor(valueTick), self, viewer, tickOf };
    const context = { player: room.playerOf(session), seen: past.state, rewindMs };
    this.run(`actions.${type.name}`, () =>
      rules.actions?.[type.name]?.(room, self, args as never, context),
    );
  }

  private run(name: string, rule: () => unknown): boolean {
    try {
      const result = rule();
      if (result instanceof Promise)
        this.onUnfinished(result.catch((error) => this.report(name, error)));
      return true;
    } catch (error) {
      this.report(name, error);
      return false;
    }
  }

  private report(rule: string, error: unknown): void {
    this.onError(new RuleError(this.room.code, this.entities.tick, rule, error));
  }
}
