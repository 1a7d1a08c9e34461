/** One client's stream of entity records: what it is owed, what goes in each packet, and repair. */
import type { BitWriter } from '../../transport/bits.js';
import type { Schema } from '../game/schema.js';
import { Backlog, Line, Watch } from './backlog.js';
import { type Broadcast, type Change, type Chunk, stillOwed } from './broadcast.js';
import { NEVER } from './motion.js';
import type { RecordWriter, Round } from './record-writer.js';
import type { Replica } from './replica.js';
import type { View } from './view.js';

/** In a parcel's masks: a spawn or a removal. */
const WHOLE = -1;
/** Changes, what came into view and the rest of the world take turns of this many records. */
const RECORDS_PER_TURN = 8;
/** A broadcast that needs more of the budget than this gives way to sending by priority. */
const BROADCAST_SHARE = 0.75;

/** The packets of one snapshot. */
interface Shipment {
  readonly round: Round;
  unsettled: number;
  isIntact: boolean;
  hasBroadcast: boolean;
}

/** The records in one packet. */
export interface Parcel {
  readonly shipment: Shipment;
  readonly entities: Replica[];
  readonly masks: number[];
  readonly chunks: readonly Chunk[];
}

export class Feed {
  /** Whether it has been given the world that was there before it. */
  isIntroduced = false;
  /** The last snapshot that brought an entity which had long been there. */
  streamedTick = NEVER;
  /** By id, for the entities that are not in `view`: unfiltered ones, and those to be removed. */
  private readonly owed = new Map<number, Watch>();
  private readonly backlog: Backlog;
  private readonly inSight = new Line<Watch>();
  private readonly world = new Line<Replica>();
  /**
   * A changed effect must arrive within its notice, and a teleport no later than the next place.
   * So they lead every snapshot until one is
   * delivered, instead of waiting to be found lost.
   */
  private readonly urgent = new Map<Replica, { mask: number; round: number }>();
  private shipment: Shipment = {
    round: { number: 0, tick: 0 },
    unsettled: 0,
    isIntact: false,
    hasBroadcast: false,
  };
  private chunks: readonly Chunk[] = [];
  private sentChunks = 0;
  private readonly lines: readonly { readonly length: number }[];
  /** A turn goes on in the next packet, or large records of one line could fill every packet. */
  private turn = 0;
  private turnLeft = RECORDS_PER_TURN;
  private lostChunks: Chunk[] = [];
  /** The newest snapshot that arrived whole, and the newest that did with its broadcast. */
  private knownRound = NEVER;
  private knownBroadcast = NEVER;

  /** `stillMaySee` asks the game's rule again, just before an entity's values are written. */
  constructor(
    private readonly schema: Schema,
    readonly playerId: number,
    private readonly stillMaySee: (entity: Replica, feed: Feed) => boolean,
    readonly view: View,
  ) {
    this.backlog = new Backlog(schema.entities.items);
    this.lines = [this.backlog, this.inSight, this.world];
  }

  get owedCount(): number {
    return this.backlog.length + this.inSight.length + this.world.length;
  }

  get hasMore(): boolean {
    return this.owedCount > 0 || this.sentChunks < this.chunks.length;
  }

  /** It travels in the snapshot's header instead. */
  isOwnAvatar(entity: Replica): boolean {
    return entity.ownerId === this.playerId && entity.type === this.schema.avatar;
  }

  /** Unfiltered entities that were there before, or came in a crowd. They get no watch each. */
  introduce(entities: readonly Replica[]): void {
    for (const entity of this.view.nearestFirst(entities)) this.world.push(entity);
  }

  /** The client must be given the whole entity, or have it removed. `isNew`: it has never had it. */
  oweAll(entity: Replica, isNew: boolean, round: number): void {
    const watch = this.watchOf(entity);
    watch.isUnheard ||= isNew;
    watch.owesAll = true;
    watch.sentRound = NEVER;
    this.backlog.add(watch, round);
  }

  /** `watch` is given where the caller has it at hand. */
  owe(
    entity: Replica,
    mask: number,
    waited: number,
    round: number,
    watch = this.watchOf(entity),
  ): void {
    watch.mask |= mask;
    this.backlog.add(watch, round - waited);
  }

  hurry(entity: Replica, mask: number, round: number): void {
    this.urgent.set(entity, { mask: mask | (this.urgent.get(entity)?.mask ?? 0), round });
  }

  enter(entity: Replica): void {
    const watch = this.owed.get(entity.id) ?? new Watch(this, entity);
    // One that is owed may be a removal not yet sent, and then the client still has the entity.
    watch.isUnheard = !this.owed.delete(entity.id) || watch.isUnheard;
    watch.inView = watch.owesAll = true;
    watch.sentRound = NEVER;
    this.view.add(watch);
    if (watch.isQueued) return;
    watch.isQueued = true;
    this.inSight.push(watch);
  }

  leave(watch: Watch, round: number): void {
    this.view.remove(watch);
    this.owed.set(watch.entity.id, watch);
    watch.inView = false;
    watch.owesAll = true;
    this.backlog.add(watch, round);
  }

  /** `allowanceBytes` is what the budget gives one snapshot. Call `finish` after the last `fill`. */
  begin(round: Round, broadcast: Broadcast, allowanceBytes: number): void {
    const { lostChunks } = this;
    let chunks = allowanceBytes > 0 ? broadcast.chunksFor(this.knownBroadcast) : [];
    if (lostChunks.length > 0)
      chunks = chunks.concat(...lostChunks.map((lost) => broadcast.repairOf(lost)));
    let bytes = 0;
    for (const chunk of chunks) bytes += chunk.bytes.length;
    const hasBroadcast = allowanceBytes > 0 && bytes <= BROADCAST_SHARE * allowanceBytes;
    this.shipment = { round, unsettled: 1, isIntact: true, hasBroadcast };
    this.chunks = hasBroadcast ? chunks : [];
    this.sentChunks = 0;
    if (!hasBroadcast) {
      for (const lost of lostChunks) this.oweChanges(stillOwed(lost));
      this.oweChanges(broadcast.changes);
    }
    if (lostChunks.length > 0) this.lostChunks = [];
  }

  /** Fills a packet up to `maxBytes`. Hand the result to `settle` once its fate is known. */
  fill(writer: BitWriter, records: RecordWriter, maxBytes: number, isFirst: boolean): Parcel {
    const { shipment } = this;
    const { chunks: all, sentChunks: from } = this;
    let spareBytes = maxBytes;
    for (; this.sentChunks < all.length; this.sentChunks++) {
      const { length } = (all[this.sentChunks] as Chunk).bytes;
      if (writer.byteLength + 1 + length > spareBytes) break;
      spareBytes -= length;
    }
    const chunks = this.sentChunks - from === all.length ? all : all.slice(from, this.sentChunks);
    const parcel: Parcel = { shipment, entities: [], masks: [], chunks };
    shipment.unsettled++;

    records.begin(shipment.round, spareBytes);
    let hasRoom = true;
    if (isFirst && this.urgent.size > 0)
      hasRoom = this.writeUrgent(writer, records, parcel, maxBytes / 2);
    while (hasRoom && this.owedCount > 0) hasRoom = this.takeTurn(records, parcel);
    records.end();
    for (const { bytes } of chunks) writer.bytes(bytes);
    return parcel;
  }

  finish(): void {
    const { shipment, chunks } = this;
    for (; this.sentChunks < chunks.length; this.sentChunks++) {
      shipment.hasBroadcast = false;
      this.oweChanges((chunks[this.sentChunks] as Chunk).changes);
    }
    // Sent one by one, the same changes have gone out all the same.
    shipment.hasBroadcast ||= this.backlog.length === 0;
    // The count began at one so that it could not reach zero while packets were still being made.
    if (--shipment.unsettled === 0) shipment.isIntact = false;
  }

  settle({ shipment, entities, masks, chunks }: Parcel, delivered: boolean): void {
    const round = shipment.round.number;
    shipment.isIntact &&= delivered;
    if (--shipment.unsettled === 0 && shipment.isIntact) {
      this.knownRound = Math.max(this.knownRound, round);
      if (shipment.hasBroadcast) this.knownBroadcast = Math.max(this.knownBroadcast, round);
    }
    if (!delivered) {
      for (const [index, entity] of entities.entries())
        this.repair(entity, masks[index] as number, round);
      this.lostChunks.push(...chunks);
    } else if (this.urgent.size > 0) {
      for (const [index, entity] of entities.entries()) {
        const owed = this.urgent.get(entity);
        const isCovered = owed && owed.round <= round && !(owed.mask & ~(masks[index] as number));
        if (isCovered) this.urgent.delete(entity);
      }
    }
  }

  private repair(entity: Replica, mask: number, round: number): void {
    const present = this.shipment.round.number + 1;
    if (mask === WHOLE) {
      this.oweAll(entity, false, present);
      // A lost removal leaves the client with the entity, whatever has been queued since.
      this.watchOf(entity).isUnheard = false;
      return;
    }
    const left = entity.unsupersededSince(round, mask);
    if ((left !== 0 || mask === 0) && this.sees(entity)) this.owe(entity, left, 0, present);
  }

  private oweChanges(changes: readonly Change[]): void {
    const round = this.shipment.round.number;
    for (const { entity, mask, waited } of changes) {
      if (!this.isOwnAvatar(entity)) this.owe(entity, mask, waited, round);
    }
  }

  private sees(entity: Replica): boolean {
    if (entity.isDespawned || this.isOwnAvatar(entity)) return false;
    return !entity.type.isFiltered || this.view.watches.has(entity.id);
  }

  private watchOf(entity: Replica): Watch {
    const known =
      (entity.type.isFiltered && this.view.watches.get(entity.id)) || this.owed.get(entity.id);
    if (known) return known;
    const watch = new Watch(this, entity);
    watch.inView = !entity.type.isFiltered;
    this.owed.set(entity.id, watch);
    return watch;
  }

  private writeUrgent(
    writer: BitWriter,
    records: RecordWriter,
    parcel: Parcel,
    maxBytes: number,
  ): boolean {
    for (const [entity, owed] of this.urgent) {
      if (!this.sees(entity) || (entity.type.hasRule && !this.stillMaySee(entity, this))) {
        this.urgent.delete(entity);
        continue;
      }
      if (writer.byteLength > maxBytes) break;
      const mask = owed.mask & entity.type.visibleMask(entity.ownerId === this.playerId);
      if (!records.update(entity, mask, 0, NEVER)) return false;
      owed.mask = mask;
      parcel.entities.push(entity);
      parcel.masks.push(mask);
    }
    return true;
  }

  /** Writes one record from the line whose turn it is, and returns whether it fitted. */
  private takeTurn(records: RecordWriter, parcel: Parcel): boolean {
    const { backlog, inSight, world } = this;
    const { number, tick } = this.shipment.round;
    const lines = this.lines;
    if (this.turnLeft === 0 || lines[this.turn]?.length === 0) {
      do this.turn = (this.turn + 1) % lines.length;
      while (lines[this.turn]?.length === 0);
      this.turnLeft = RECORDS_PER_TURN;
    }
    const line = lines[this.turn];
    if (line === backlog) {
      const watch = backlog.mostPressing(number) as Watch;
      if (!this.pay(watch, records, parcel)) return false;
      backlog.remove(watch);
    } else if (line === inSight) {
      if (!this.pay(inSight.first as Watch, records, parcel)) return false;
      inSight.removeFirst();
    } else {
      if (!this.present(world.first as Replica, records, parcel)) return false;
      world.removeFirst();
    }
    if (line !== backlog) this.streamedTick = tick;
    this.turnLeft--;
    return true;
  }

  private present(entity: Replica, records: RecordWriter, parcel: Parcel): boolean {
    if (!this.sees(entity)) return true;
    if (!records.spawn(entity, entity.ownerId === this.playerId)) return false;
    parcel.entities.push(entity);
    parcel.masks.push(WHOLE);
    return true;
  }

  /** Writes what a watch is owed, and returns whether it fitted. */
  private pay(watch: Watch, records: RecordWriter, parcel: Parcel): boolean {
    const { entity } = watch;
    const { type } = entity;
    const round = this.shipment.round.number;
    if (watch.inView && type.hasRule && !entity.isDespawned && !this.stillMaySee(entity, this)) {
      this.leave(watch, round);
    }
    const owned = entity.ownerId === this.playerId;
    const isShown = watch.inView && !entity.isDespawned && !this.isOwnAvatar(entity);
    let mask = WHOLE;
    if (!isShown) {
      if (!watch.isUnheard && !records.remove(entity)) return false;
    } else if (watch.owesAll) {
      if (!records.spawn(entity, owned)) return false;
    } else {
      mask = watch.mask & type.visibleMask(owned);
      const isUnbroken = watch.sentRound === round - 1 && watch.sentSince <= this.knownRound;
      if (
        !records.update(entity, mask, round - watch.since, isUnbroken ? this.knownRound : NEVER)
      ) {
        return false;
      }
    }
    if (isShown || !watch.isUnheard) {
      parcel.entities.push(entity);
      parcel.masks.push(mask);
    }
    if (watch.sentRound !== round - 1) watch.sentSince = round;
    watch.sentRound = round;
    watch.mask = 0;
    watch.owesAll = watch.isUnheard = watch.isQueued = false;
    if (!(type.isFiltered && watch.inView)) this.owed.delete(entity.id);
    return true;
  }
}
