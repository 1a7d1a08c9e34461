/** Once a snapshot, turns the dirty marks into a broadcast and into what each client is owed. */
import type { Schema } from '../game/schema.js';
import type { DirtyMarks } from '../world/dirty-marks.js';
import type { World } from '../world/world.js';
import { Broadcast } from './broadcast.js';
import { Feed } from './feed.js';
import type { Round } from './record-writer.js';
import { Relevancy, type RelevancyRule } from './relevancy.js';
import type { Replica } from './replica.js';
import type { View } from './view.js';

const REFRESH_MS = 250;
/** More spawns than this in one snapshot are a world being loaded, and stream in nearest first. */
const CROWD = 256;
/** Once newcomers have been given this many entities in one snapshot, the others wait for the next. */
const MAX_INTRODUCED = 20_000;

export class Publisher {
  readonly broadcast: Broadcast;
  round: Round = { number: 0, tick: 0 };
  private readonly feeds = new Map<number, Feed>();
  private readonly relevancy: Relevancy;
  private readonly refreshRounds: number;
  /** Entities with changes held back by their update rate, by the round that they are due in. */
  private readonly held = new Map<number, Replica[]>();
  private introducedCount = 0;
  private readonly refreshNow = new Set<Feed>();
  /** Who owned each entity before it changed hands. */
  private readonly lastOwners = new Map<Replica, number[]>();

  constructor(
    private readonly schema: Schema,
    private readonly world: World<Replica>,
    private readonly marks: DirtyMarks<Replica>,
    rule: RelevancyRule,
  ) {
    this.broadcast = new Broadcast(schema);
    this.relevancy = new Relevancy(schema, world, rule);
    this.refreshRounds = Math.ceil(REFRESH_MS / (schema.ticksPerSnapshot * schema.tickMs));
  }

  /**
   * A new feed, which is owed all that is in the view. It takes the place of the player's last,
   * for a client that knows nothing yet.
   */
  open(playerId: number, view: View, owned: Iterable<Replica>): Feed {
    const stillMaySee = (entity: Replica, to: Feed): boolean =>
      this.relevancy.allows(entity, to, true);
    const feed = new Feed(this.schema, playerId, stillMaySee, view);
    const inView = Array.from(view.watches.values(), ({ entity }) => entity);
    this.close(playerId);
    this.feeds.set(playerId, feed);
    for (const entity of view.nearestFirst(inView)) feed.enter(entity);
    // A refresh would not find those that are for their owner only.
    for (const entity of owned) {
      if (entity.type.isFiltered && !entity.isNew)
        this.relevancy.review(entity, feed, this.round.number);
    }
    return feed;
  }

  close(playerId: number): void {
    const feed = this.feeds.get(playerId);
    if (!feed) return;
    this.feeds.delete(playerId);
    this.refreshNow.delete(feed);
    for (const watch of feed.view.watches.values()) feed.view.remove(watch);
  }

  /** The player looks from somewhere else. */
  refreshSoon(playerId: number): void {
    const feed = this.feeds.get(playerId);
    if (feed) this.refreshNow.add(feed);
  }

  /** Call before `ownerId` changes. */
  onChangingHands(entity: Replica): void {
    this.lastOwners.set(entity, [...(this.lastOwners.get(entity) ?? []), entity.ownerId]);
    entity.needsReview = true;
    this.marks.mark(entity);
  }

  publish(tick: number): void {
    const round = this.round.number + 1;
    this.round = { number: round, tick };
    this.broadcast.begin(this.round);
    for (const feed of this.feeds.values()) {
      if (feed.view.eye?.needsReview) this.refreshNow.add(feed);
      if (this.relevancy.hasRadii || !feed.isIntroduced) feed.view.locate();
    }

    const spawned: Replica[] = [];
    for (const entity of this.marks.take()) this.takeMarks(entity, spawned, round);
    for (const entity of this.held.get(round) ?? []) {
      if (round - entity.publishedRound >= entity.type.updateInterval) this.release(entity, round);
    }
    this.held.delete(round);
    this.lastOwners.clear();
    this.introducedCount = 0;

    for (const feed of this.feeds.values()) {
      const isDue = (round + feed.playerId) % this.refreshRounds === 0;
      if (isDue || !feed.isIntroduced || this.refreshNow.has(feed))
        this.relevancy.refresh(feed, round);
      if (isDue) feed.view.forget(tick - this.schema.historyTicks);
      this.introduce(feed, spawned, round);
    }
    this.refreshNow.clear();
  }

  private introduce(feed: Feed, spawned: readonly Replica[], round: number): void {
    if (!feed.isIntroduced) {
      // Sorting a large world for each of a crowd of newcomers would hold up the tick.
      if (this.introducedCount > MAX_INTRODUCED) return;
      feed.isIntroduced = true;
      const unfiltered = this.schema.entities.items.filter((type) => !type.isFiltered);
      const all = ([] as Replica[]).concat(...unfiltered.map((type) => this.world.ofType(type)));
      this.introducedCount += all.length;
      feed.introduce(all.filter((entity) => !entity.isDespawned));
    } else if (spawned.length > CROWD) {
      feed.view.locate();
      feed.introduce(spawned);
    } else {
      for (const entity of spawned) if (!feed.isOwnAvatar(entity)) feed.oweAll(entity, true, round);
    }
  }

  private takeMarks(entity: Replica, spawned: Replica[], round: number): void {
    const { type, isNew, needsReview, lagChanged } = entity;
    const mask = entity.takeChanges(round);
    entity.isMarked = entity.isNew = entity.needsReview = entity.lagChanged = false;
    if (entity.isDespawned) {
      if (!isNew) this.retire(entity, round);
      return;
    }
    if (isNew || mask & type.positionMask) this.relevancy.onMoved(entity);
    if (isNew && !type.isFiltered) spawned.push(entity);
    else if (isNew || needsReview) this.review(entity, round);
    if (isNew) return;

    // Kept apart from the update rate, through which others could tell that a hidden field changed.
    const hidden = mask & ~type.othersMask;
    if (hidden !== 0) this.tellOwner(entity, hidden, round);
    if (mask === hidden && !lagChanged) return;
    const dueRound = entity.publishedRound + type.updateInterval;
    const isPressing = lagChanged || (mask & ~hidden & (type.effectMask | type.teleport.bit)) !== 0;
    const isFirstHeld = entity.heldMask === 0;
    if (isFirstHeld) entity.heldSince = round;
    entity.heldMask |= mask & ~hidden;
    if (round >= dueRound || isPressing) this.release(entity, round, lagChanged);
    else if (isFirstHeld) this.hold(entity, dueRound);
  }

  private tellOwner(entity: Replica, mask: number, round: number): void {
    const feed = this.feeds.get(entity.ownerId);
    if (!feed || feed.isOwnAvatar(entity)) return;
    feed.owe(entity, mask, 0, round);
    if (mask & entity.type.effectMask) feed.hurry(entity, mask & entity.type.effectMask, round);
  }

  private hold(entity: Replica, dueRound: number): void {
    const due = this.held.get(dueRound);
    if (due) due.push(entity);
    else this.held.set(dueRound, [entity]);
  }

  private release(entity: Replica, round: number, lagChanged = false): void {
    const { type, heldMask: mask, ownerId } = entity;
    if (entity.isDespawned || (mask === 0 && !lagChanged)) return;
    const waited = round - entity.heldSince;
    const pressing = mask & type.teleport.bit ? mask : mask & type.effectMask;
    entity.heldMask = 0;
    entity.publishedRound = round;

    if (type.isFiltered) {
      for (const watch of entity.watchers ?? []) {
        const { feed } = watch;
        const visible = type.visibleMask(feed.playerId === ownerId);
        if (mask & visible || lagChanged) feed.owe(entity, mask & visible, waited, round, watch);
        if (pressing & visible) feed.hurry(entity, pressing & visible, round);
      }
      return;
    }
    const shared = mask & type.ownerMask;
    if (shared !== 0 || lagChanged) this.broadcast.changes.push({ entity, mask: shared, waited });
    if (mask === shared && pressing === 0) return;
    for (const feed of this.feeds.values()) {
      const visible = feed.isOwnAvatar(entity) ? 0 : type.visibleMask(feed.playerId === ownerId);
      if (mask & ~shared & visible) feed.owe(entity, mask & ~shared, waited, round);
      if (pressing & visible) feed.hurry(entity, pressing & visible, round);
    }
  }

  private review(entity: Replica, round: number): void {
    const { type, ownerId } = entity;
    const lastOwners = this.lastOwners.get(entity);
    const owners = [ownerId, ...(lastOwners ?? [])].flatMap((id) => this.feeds.get(id) ?? []);
    // Each owner, old or new, sees other fields now.
    for (const feed of lastOwners ? owners : []) {
      if (!type.isFiltered || feed.view.watches.has(entity.id)) feed.oweAll(entity, false, round);
    }
    if (!type.isFiltered) return;
    for (const feed of type.isOwnerOnly ? owners : this.feeds.values()) {
      // A newcomer's first refresh finds the rest, nearest first.
      if (feed.isIntroduced || feed.playerId === ownerId)
        this.relevancy.review(entity, feed, round);
    }
  }

  private retire(entity: Replica, round: number): void {
    if (entity.type.isFiltered) this.relevancy.onDespawned(entity, round);
    else for (const feed of this.feeds.values()) feed.oweAll(entity, false, round);
  }
}
