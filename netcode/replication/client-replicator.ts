/** One client's stream of entity records: what is queued for it, what goes in each packet, and repair. */
import type { BitWriter } from '../../transport/bits.js';
import { NEVER } from '../protocol/motion.js';
import type { Schema } from '../schema/schema.js';
import { Backlog, Fifo } from './backlog.js';
import { type Broadcast, type Change, type Chunk, unsuperseded } from './broadcast.js';
import type { RecordWriter, Round } from './record-writer.js';
import { EntityChannel, type Replica } from './replica.js';
import type { View } from './view.js';

/** In a packet's masks: a spawn or a removal. */
const WHOLE = -1;
/** Changes, what came into view and the rest of the world take turns of this many records. */
const RECORDS_PER_TURN = 8;
/** A broadcast that needs more of the budget than this gives way to sending by priority. */
const BROADCAST_SHARE = 0.75;

/** The packets of one snapshot. */
interface SentSnapshot {
  readonly round: Round;
  unsettled: number;
  isIntact: boolean;
  hasBroadcast: boolean;
}

/** The records in one packet. */
export interface SentRecords {
  readonly snapshot: SentSnapshot;
  readonly entities: Replica[];
  readonly masks: number[];
  readonly chunks: readonly Chunk[];
}

export class ClientReplicator {
  /** Whether it has been given the world that was there before it. */
  isIntroduced = false;
  /** The last snapshot that brought an entity which had long been there. */
  streamedTick = NEVER;
  /** By id, for the entities that are not in `view`: unfiltered ones, and those to be removed. */
  private readonly pending = new Map<number, EntityChannel>();
  private readonly backlog: Backlog;
  private readonly entering = new Fifo<EntityChannel>();
  private readonly world = new Fifo<Replica>();
  /**
   * A changed effect must arrive within its notice, and a teleport no later than the next place.
   * So they lead every snapshot until one is
   * delivered, instead of waiting to be found lost.
   */
  private readonly urgent = new Map<Replica, { mask: number; round: number }>();
  private snapshot: SentSnapshot = {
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
    private readonly stillMaySee: (entity: Replica, replicator: ClientReplicator) => boolean,
    readonly view: View,
  ) {
    this.backlog = new Backlog(schema.entities.items);
    this.lines = [this.backlog, this.entering, this.world];
  }

  get queuedCount(): number {
    return this.backlog.length + this.entering.length + this.world.length;
  }

  get hasMore(): boolean {
    return this.queuedCount > 0 || this.sentChunks < this.chunks.length;
  }

  /** It travels in the snapshot's header instead. */
  isOwnAvatar(entity: Replica): boolean {
    return entity.ownerId === this.playerId && entity.type === this.schema.avatar;
  }

  /** Unfiltered entities that were there before, or came in a crowd. They get no channel each. */
  introduce(entities: readonly Replica[]): void {
    for (const entity of this.view.nearestFirst(entities)) this.world.push(entity);
  }

  /** The client must be given the whole entity, or have it removed. `isNew`: it has never had it. */
  queueWhole(entity: Replica, isNew: boolean, round: number): void {
    const channel = this.channelOf(entity);
    channel.isUnheard ||= isNew;
    channel.needsWhole = true;
    channel.sentRound = NEVER;
    this.backlog.add(channel, round);
  }

  /** `channel` is given where the caller has it at hand. */
  queue(
    entity: Replica,
    mask: number,
    waited: number,
    round: number,
    channel = this.channelOf(entity),
  ): void {
    channel.mask |= mask;
    this.backlog.add(channel, round - waited);
  }

  markUrgent(entity: Replica, mask: number, round: number): void {
    this.urgent.set(entity, { mask: mask | (this.urgent.get(entity)?.mask ?? 0), round });
  }

  enter(entity: Replica): void {
    const channel = this.pending.get(entity.id) ?? new EntityChannel(this, entity);
    // One that is queued may be a removal not yet sent, and then the client still has the entity.
    channel.isUnheard = !this.pending.delete(entity.id) || channel.isUnheard;
    channel.inView = channel.needsWhole = true;
    channel.sentRound = NEVER;
    this.view.add(channel);
    if (channel.isQueued) return;
    channel.isQueued = true;
    this.entering.push(channel);
  }

  leave(channel: EntityChannel, round: number): void {
    this.view.remove(channel);
    this.pending.set(channel.entity.id, channel);
    channel.inView = false;
    channel.needsWhole = true;
    this.backlog.add(channel, round);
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
    this.snapshot = { round, unsettled: 1, isIntact: true, hasBroadcast };
    this.chunks = hasBroadcast ? chunks : [];
    this.sentChunks = 0;
    if (!hasBroadcast) {
      for (const lost of lostChunks) this.queueChanges(unsuperseded(lost));
      this.queueChanges(broadcast.changes);
    }
    if (lostChunks.length > 0) this.lostChunks = [];
  }

  /** Fills a packet up to `maxBytes`. Hand the result to `settle` once its fate is known. */
  fill(writer: BitWriter, records: RecordWriter, maxBytes: number, isFirst: boolean): SentRecords {
    const { snapshot } = this;
    const { chunks: all, sentChunks: from } = this;
    let spareBytes = maxBytes;
    for (; this.sentChunks < all.length; this.sentChunks++) {
      const { length } = (all[this.sentChunks] as Chunk).bytes;
      if (writer.byteLength + 1 + length > spareBytes) break;
      spareBytes -= length;
    }
    const chunks = this.sentChunks - from === all.length ? all : all.slice(from, this.sentChunks);
    const sent: SentRecords = { snapshot, entities: [], masks: [], chunks };
    snapshot.unsettled++;

    records.begin(snapshot.round, spareBytes);
    let hasRoom = true;
    if (isFirst && this.urgent.size > 0)
      hasRoom = this.writeUrgent(writer, records, sent, maxBytes / 2);
    while (hasRoom && this.queuedCount > 0) hasRoom = this.takeTurn(records, sent);
    records.end();
    for (const { bytes } of chunks) writer.bytes(bytes);
    return sent;
  }

  finish(): void {
    const { snapshot, chunks } = this;
    for (; this.sentChunks < chunks.length; this.sentChunks++) {
      snapshot.hasBroadcast = false;
      this.queueChanges((chunks[this.sentChunks] as Chunk).changes);
    }
    // Sent one by one, the same changes have gone out all the same.
    snapshot.hasBroadcast ||= this.backlog.length === 0;
    // The count began at one so that it could not reach zero while packets were still being made.
    if (--snapshot.unsettled === 0) snapshot.isIntact = false;
  }

  settle({ snapshot, entities, masks, chunks }: SentRecords, delivered: boolean): void {
    const round = snapshot.round.number;
    snapshot.isIntact &&= delivered;
    if (--snapshot.unsettled === 0 && snapshot.isIntact) {
      this.knownRound = Math.max(this.knownRound, round);
      if (snapshot.hasBroadcast) this.knownBroadcast = Math.max(this.knownBroadcast, round);
    }
    if (!delivered) {
      for (const [index, entity] of entities.entries())
        this.repair(entity, masks[index] as number, round);
      this.lostChunks.push(...chunks);
    } else if (this.urgent.size > 0) {
      for (const [index, entity] of entities.entries()) {
        const queued = this.urgent.get(entity);
        const isCovered =
          queued && queued.round <= round && !(queued.mask & ~(masks[index] as number));
        if (isCovered) this.urgent.delete(entity);
      }
    }
  }

  private repair(entity: Replica, mask: number, round: number): void {
    const present = this.snapshot.round.number + 1;
    if (mask === WHOLE) {
      this.queueWhole(entity, false, present);
      // A lost removal leaves the client with the entity, whatever has been queued since.
      this.channelOf(entity).isUnheard = false;
      return;
    }
    const left = entity.unsupersededSince(round, mask);
    if ((left !== 0 || mask === 0) && this.sees(entity)) this.queue(entity, left, 0, present);
  }

  private queueChanges(changes: readonly Change[]): void {
    const round = this.snapshot.round.number;
    for (const { entity, mask, waited } of changes) {
      if (!this.isOwnAvatar(entity)) this.queue(entity, mask, waited, round);
    }
  }

  private sees(entity: Replica): boolean {
    if (entity.isDespawned || this.isOwnAvatar(entity)) return false;
    return !entity.type.isFiltered || this.view.channels.has(entity.id);
  }

  private channelOf(entity: Replica): EntityChannel {
    const known =
      (entity.type.isFiltered && this.view.channels.get(entity.id)) || this.pending.get(entity.id);
    if (known) return known;
    const channel = new EntityChannel(this, entity);
    channel.inView = !entity.type.isFiltered;
    this.pending.set(entity.id, channel);
    return channel;
  }

  private writeUrgent(
    writer: BitWriter,
    records: RecordWriter,
    sent: SentRecords,
    maxBytes: number,
  ): boolean {
    for (const [entity, queued] of this.urgent) {
      if (!this.sees(entity) || (entity.type.hasRule && !this.stillMaySee(entity, this))) {
        this.urgent.delete(entity);
        continue;
      }
      if (writer.byteLength > maxBytes) break;
      const mask = queued.mask & entity.type.visibleMask(entity.ownerId === this.playerId);
      if (!records.update(entity, mask, 0, NEVER)) return false;
      queued.mask = mask;
      sent.entities.push(entity);
      sent.masks.push(mask);
    }
    return true;
  }

  /** Writes one record from the line whose turn it is, and returns whether it fitted. */
  private takeTurn(records: RecordWriter, sent: SentRecords): boolean {
    const { backlog, entering, world } = this;
    const { number, tick } = this.snapshot.round;
    const lines = this.lines;
    if (this.turnLeft === 0 || lines[this.turn]?.length === 0) {
      do this.turn = (this.turn + 1) % lines.length;
      while (lines[this.turn]?.length === 0);
      this.turnLeft = RECORDS_PER_TURN;
    }
    const line = lines[this.turn];
    if (line === backlog) {
      const channel = backlog.mostPressing(number) as EntityChannel;
      if (!this.writeQueued(channel, records, sent)) return false;
      backlog.remove(channel);
    } else if (line === entering) {
      if (!this.writeQueued(entering.first as EntityChannel, records, sent)) return false;
      entering.removeFirst();
    } else {
      if (!this.present(world.first as Replica, records, sent)) return false;
      world.removeFirst();
    }
    if (line !== backlog) this.streamedTick = tick;
    this.turnLeft--;
    return true;
  }

  private present(entity: Replica, records: RecordWriter, sent: SentRecords): boolean {
    if (!this.sees(entity)) return true;
    if (!records.spawn(entity, entity.ownerId === this.playerId)) return false;
    sent.entities.push(entity);
    sent.masks.push(WHOLE);
    return true;
  }

  /** Writes what is queued for a channel, and returns whether it fitted. */
  private writeQueued(channel: EntityChannel, records: RecordWriter, sent: SentRecords): boolean {
    const { entity } = channel;
    const { type } = entity;
    const round = this.snapshot.round.number;
    if (channel.inView && type.hasRule && !entity.isDespawned && !this.stillMaySee(entity, this)) {
      this.leave(channel, round);
    }
    const owned = entity.ownerId === this.playerId;
    const isShown = channel.inView && !entity.isDespawned && !this.isOwnAvatar(entity);
    let mask = WHOLE;
    if (!isShown) {
      if (!channel.isUnheard && !records.remove(entity)) return false;
    } else if (channel.needsWhole) {
      if (!records.spawn(entity, owned)) return false;
    } else {
      mask = channel.mask & type.visibleMask(owned);
      const isUnbroken = channel.sentRound === round - 1 && channel.sentSince <= this.knownRound;
      if (
        !records.update(entity, mask, round - channel.since, isUnbroken ? this.knownRound : NEVER)
      ) {
        return false;
      }
    }
    if (isShown || !channel.isUnheard) {
      sent.entities.push(entity);
      sent.masks.push(mask);
    }
    if (channel.sentRound !== round - 1) channel.sentSince = round;
    channel.sentRound = round;
    channel.mask = 0;
    channel.needsWhole = channel.isUnheard = channel.isQueued = false;
    if (!(type.isFiltered && channel.inView)) this.pending.delete(entity.id);
    return true;
  }
}
