/** Fills one client's packets from the broadcast and from what is queued, and repairs those that are lost. */
import type { BitWriter } from '../../transport/bits.js';
import { NEVER } from '../protocol/motion.js';
import type { Broadcast, Chunk } from './broadcast.js';
import { ChannelWriter } from './channel-writer.js';
import type { ClientReplicator } from './client-replicator.js';
import type { RecordWriter, Round } from './record-writer.js';
import type { EntityChannel, Replica } from './replica.js';
import { ReusedList } from './reused-list.js';
import { type SentPacket, SentPackets } from './sent-packets.js';
import { Transfers } from './transfers.js';

/** Changes, what came into view, the rest of the world and fragments take turns of this many records. */
const RECORDS_PER_TURN = 8;
const [CHANGES, ENTERING, WORLD, FRAGMENTS, LINE_COUNT] = [0, 1, 2, 3, 4];
/** A broadcast that needs more of the budget than this gives way to sending by priority. */
const BROADCAST_SHARE = 0.75;

export class SnapshotPacker {
  readonly inFlight = new SentPackets();
  readonly transfers = new Transfers();
  private readonly channels: ChannelWriter;
  /** Of the snapshot that is being made. */
  private readonly chunks = new ReusedList<Chunk>();
  private sentChunks = 0;
  private hasBroadcast = false;
  private owesFence = false;
  private readonly lostChunks = new ReusedList<Chunk>();
  /** A turn goes on in the next packet, or large records of one line could fill every packet. */
  private turn = CHANGES;
  private turnLeft = RECORDS_PER_TURN;
  /** The newest snapshot that arrived whole with its broadcast. */
  private knownBroadcast = NEVER;
  /** Whether the settled packets of the oldest unsettled snapshot all arrived. */
  private isIntact = false;

  constructor(private readonly client: ClientReplicator) {
    this.channels = new ChannelWriter(client, this.transfers);
  }

  get hasMore(): boolean {
    return this.hasRecords || this.sentChunks < this.chunks.length || this.owesFence;
  }

  private get hasRecords(): boolean {
    const { backlog, entering, world } = this.client;
    return backlog.length + entering.length + world.length + this.lengthOf(FRAGMENTS) > 0;
  }

  /** `allowanceBytes` is what the budget gives one snapshot. Call `finish` after the last `fill`. */
  begin(round: Round, broadcast: Broadcast, allowanceBytes: number): void {
    const { chunks, lostChunks } = this;
    this.channels.round = round;
    this.sentChunks = 0;
    let bytes = 0;
    if (allowanceBytes > 0) {
      bytes = this.addChunks(broadcast.chunksFor(this.knownBroadcast));
      for (let index = 0; index < lostChunks.length; index++)
        bytes += this.addChunks(broadcast.repairOf(lostChunks.at(index)));
    }
    this.hasBroadcast = allowanceBytes > 0 && bytes <= BROADCAST_SHARE * allowanceBytes;
    if (!this.hasBroadcast) {
      chunks.clear();
      for (let index = 0; index < lostChunks.length; index++) this.queueChunk(lostChunks.at(index));
      for (let index = 0; index < broadcast.changes.length; index += 2) {
        const entity = broadcast.changes.at(index) as Replica;
        if (this.client.isOwnAvatar(entity)) continue;
        const mask = broadcast.changes.at(index + 1) as number;
        this.client.queue(entity, mask, entity.waited, round.number);
      }
    }
    lostChunks.clear();
  }

  /** Fills the newest of `inFlight` up to `maxBytes`. */
  fill(packet: SentPacket, writer: BitWriter, records: RecordWriter, maxBytes: number): void {
    const { chunks, client, channels } = this;
    const { fence } = client;
    let spareBytes = maxBytes;
    for (; this.sentChunks < chunks.length; this.sentChunks++) {
      const chunk = chunks.at(this.sentChunks);
      if (writer.byteLength + 1 + chunk.bytes.length > spareBytes) break;
      spareBytes -= chunk.bytes.length;
      packet.chunks.push(chunk);
    }

    const { isRaised } = fence;
    records.begin(channels.round, spareBytes - (isRaised ? fence.maxBytes(this.inFlight) : 0));
    let hasRoom = true;
    if (packet.part === 0 && client.urgent.size > 0)
      hasRoom = channels.writeUrgent(records, packet, maxBytes / 2);
    while (hasRoom && this.hasRecords) hasRoom = this.takeTurn(records, packet);
    if (isRaised) records.limit(spareBytes);
    this.owesFence = isRaised && !fence.write(records, this.inFlight, this.oldestUnsentRound());
    records.end();
    for (let index = 0; index < packet.chunks.length; index++)
      writer.bytes(packet.chunks.at(index).bytes);
    packet.hasContent =
      packet.chunks.length + packet.entries.length > 0 || packet.large !== undefined;
  }

  /** `last` is the snapshot's last packet, unless none was sent or that was refused. */
  finish(last: SentPacket | undefined): void {
    const { chunks } = this;
    for (; this.sentChunks < chunks.length; this.sentChunks++) {
      this.hasBroadcast = false;
      this.queueChunk(chunks.at(this.sentChunks));
    }
    chunks.clear();
    if (!last) return;
    last.isLast = true;
    // Sent one by one, the same changes have gone out all the same.
    last.endsBroadcast = this.hasBroadcast || this.client.backlog.length === 0;
  }

  settle(packet: SentPacket, delivered: boolean): void {
    const { channels, inFlight } = this;
    const { fence } = this.client;
    packet.wasDelivered = delivered;
    channels.settle(packet, delivered);
    if (packet.fragments) this.transfers.settle(packet.fragments, delivered);
    if (!delivered) {
      fence.onLoss();
      for (let index = 0; index < packet.chunks.length; index++)
        this.lostChunks.push(packet.chunks.at(index));
    }
    for (let next = inFlight.takeSettled(); next; next = inFlight.takeSettled()) {
      this.isIntact = next.wasDelivered === true && (next.part === 0 || this.isIntact);
      if (next.wasDelivered) fence.onDelivered(next);
      if (!(next.isLast && this.isIntact)) continue;
      channels.knownRound = next.round;
      if (next.endsBroadcast) this.knownBroadcast = next.round;
    }
  }

  private addChunks(chunks: readonly Chunk[]): number {
    let bytes = 0;
    for (const chunk of chunks) {
      this.chunks.push(chunk);
      bytes += chunk.bytes.length;
    }
    return bytes;
  }

  private queueChunk({ changes, round }: Chunk): void {
    for (let index = 0; index < changes.length; index += 2) {
      const mask = changes[index + 1] as number;
      this.client.repair(changes[index] as Replica, mask, round, this.channels.round.number);
    }
  }

  /** Every change from before this snapshot is delivered, or in a packet that is in flight. */
  private oldestUnsentRound(): number {
    if (this.sentChunks < this.chunks.length) return NEVER;
    const { transfers, client } = this;
    const queued = client.oldestQueuedRound;
    return transfers.openCount > 0 ? Math.min(queued, transfers.oldestRound) : queued;
  }

  private lengthOf(line: number): number {
    const { client, transfers } = this;
    if (line === CHANGES) return client.backlog.length;
    if (line === ENTERING) return client.entering.length;
    if (line === WORLD) return client.world.length;
    const canStart = client.oversized.length > 0 && transfers.freeLane !== undefined;
    return canStart ? 1 : transfers.length;
  }

  /** Writes one record from the line whose turn it is, and returns whether it fitted. */
  private takeTurn(records: RecordWriter, packet: SentPacket): boolean {
    const { client, channels, transfers } = this;
    const { backlog, entering, world, oversized } = client;
    if (this.turnLeft === 0 || this.lengthOf(this.turn) === 0) {
      do this.turn = (this.turn + 1) % LINE_COUNT;
      while (this.lengthOf(this.turn) === 0);
      this.turnLeft = RECORDS_PER_TURN;
    }
    if (this.turn === CHANGES) {
      const channel = backlog.mostPressing(packet.round) as EntityChannel;
      if (!channels.writeQueued(channel, records, packet)) return false;
      backlog.remove(channel);
    } else if (this.turn === FRAGMENTS) {
      if (transfers.length === 0) {
        channels.transfer(oversized.first as EntityChannel, transfers.freeLane as number);
        oversized.removeFirst();
      }
      if (!transfers.writeNext(records, packet)) return false;
    } else if (this.turn === ENTERING) {
      if (!channels.writeQueued(entering.first as EntityChannel, records, packet)) return false;
      entering.removeFirst();
    } else {
      if (!channels.present(world.first as Replica, records, packet)) return false;
      world.removeFirst();
    }
    if (this.turn !== CHANGES) client.streamedTick = packet.tick;
    this.turnLeft--;
    return true;
  }
}
