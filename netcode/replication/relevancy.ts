/** Decides which entities of the filtered types each client has in view. */
import type { EntityType } from '../schema/entity-type.js';
import type { Schema } from '../schema/schema.js';
import { Grid } from '../state/grid.js';
import type { World } from '../state/world.js';
import type { ClientReplicator } from './client-replicator.js';
import type { Replica } from './replica.js';

/** Asks the game's `relevant` rule. */
export type RelevancyRule = (entity: Replica, playerId: number) => boolean;

export class Relevancy {
  /** By type index. */
  private readonly grids: (Grid | undefined)[];
  /** With a rule and no radius, every entity of the type must be asked about. */
  private readonly ruledAnywhere: EntityType[];
  private readonly hasRules: boolean;
  readonly hasRadii: boolean;
  private lastStamp = 0;

  constructor(
    schema: Schema,
    private readonly world: World<Replica>,
    private readonly rule: RelevancyRule,
  ) {
    const types = schema.entities.items;
    this.grids = types.map((type) => type.reach && new Grid(type, type.reach.leave));
    this.ruledAnywhere = types.filter((type) => type.hasRule && !type.reach && !type.isOwnerOnly);
    this.hasRadii = types.some((type) => type.reach);
    this.hasRules = types.some((type) => type.hasRule);
  }

  onMoved(entity: Replica): void {
    this.grids[entity.type.index]?.place(entity);
  }

  /** Its last values are only for those who could still see it with them. */
  onDespawned(entity: Replica, round: number): void {
    for (const channel of entity.channels?.toReversed() ?? []) {
      const replicator = channel.replicator as ClientReplicator;
      if (this.allows(entity, replicator, true)) {
        entity.witnesses ??= [];
        entity.witnesses.push(replicator.playerId);
      }
      replicator.leave(channel, round);
    }
    this.grids[entity.type.index]?.remove(entity);
  }

  allows(entity: Replica, replicator: ClientReplicator, isInView: boolean): boolean {
    const { type, ownerId } = entity;
    if (ownerId === replicator.playerId) return !replicator.isOwnAvatar(entity);
    if (type.isOwnerOnly) return false;
    if (type.reach) {
      const { center } = replicator.view;
      const distance = isInView ? type.reach.leave : type.reach.enter;
      if (!(center && this.grids[type.index]?.isWithin(entity, center, distance))) return false;
    }
    return !type.hasRule || this.rule(entity, replicator.playerId);
  }

  /** For one entity, at once: it is new, has jumped, or has another owner. */
  review(entity: Replica, replicator: ClientReplicator, round: number): void {
    const channel = replicator.view.channels.get(entity.id);
    const isRelevant = this.allows(entity, replicator, channel !== undefined);
    if (isRelevant && !channel) replicator.enter(entity, round);
    else if (channel && !isRelevant) replicator.leave(channel, round);
  }

  /** For one client, a few times a second. */
  refresh(replicator: ClientReplicator, round: number): void {
    const { view } = replicator;
    const { center, channels, stamps } = view;
    const version = this.grids.reduce((sum, grid) => sum + (grid?.version ?? 0), view.moves);
    if (!this.hasRules && (version === view.refreshedAt || !this.hasRadii)) return;
    view.refreshedAt = version;

    const entering: Replica[] = [];
    const consider = (entity: Replica): void => {
      if (!entity.isDespawned && this.allows(entity, replicator, false)) entering.push(entity);
    };
    // What is in view and still near is settled by its id, without a visit to the entity.
    const stamp = ++this.lastStamp;
    for (const grid of this.grids) {
      if (!grid || !center) continue;
      const { hasRule, reach } = grid.type;
      const enterSquared = (reach?.enter ?? 0) ** 2;
      grid.forEachNear(center, (id, distanceSquared) => {
        if (stamps.has(id)) stamps.set(id, hasRule ? 0 : stamp);
        else if (distanceSquared <= enterSquared) consider(this.world.find(id) as Replica);
      });
    }
    for (const type of this.ruledAnywhere) {
      for (const entity of this.world.ofType(type)) if (!stamps.has(entity.id)) consider(entity);
    }
    stamps.forEach((found, id) => {
      const channel = found === stamp ? undefined : channels.get(id);
      if (channel && !this.allows(channel.entity, replicator, true))
        replicator.leave(channel, round);
    });
    for (const entity of view.nearestFirst(entering)) replicator.enter(entity, round);
  }
}
