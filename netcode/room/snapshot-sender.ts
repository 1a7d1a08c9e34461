/** Sends one client its snapshots, and tells the feed and the referee what became of them. */
import type { BitWriter } from '../../transport/bits.js';
import type { Connection } from '../../transport/connection.js';
import { LIMITS } from '../../transport/limits.js';
import type { Schema } from '../game/schema.js';
import type { Feed, Parcel } from '../replication/feed.js';
import type { Publisher } from '../replication/publisher.js';
import type { RecordWriter } from '../replication/record-writer.js';
import { MAX_PARTS, writeHeader, writeStart } from '../replication/snapshot-header.js';
import type { Referee } from './referee.js';
import type { SlackMeter } from './slack-meter.js';

/** What all of a room's senders share for one snapshot. */
export interface Dispatch {
  readonly publisher: Publisher;
  readonly writer: BitWriter;
  readonly records: RecordWriter;
  readonly slipMs: number;
  readonly nowMs: number;
}

interface SentPacket {
  readonly parcel: Parcel;
  /** Undefined for a packet without the header. */
  readonly slipMs: number | undefined;
}

export class SnapshotSender {
  private readonly inFlight = new Map<number, SentPacket>();
  /** Undefined until a header has been delivered. */
  private knownSlipMs: number | undefined;

  constructor(
    private readonly schema: Schema,
    private readonly connection: Connection,
    private readonly feed: Feed,
    private readonly referee: Referee,
    private readonly slack: SlackMeter,
  ) {
    connection.onNotice = (sequence, delivered) => this.settle(sequence, delivered);
  }

  send(dispatch: Dispatch): void {
    const { connection, feed, schema } = this;
    const { publisher, nowMs } = dispatch;
    const maxBytes = connection.payloadRoom(nowMs);
    const perSnapshot =
      (connection.budgetBytesPerSecond * schema.ticksPerSnapshot * schema.tickMs) / 1000;
    const allowanceBytes = Math.min(perSnapshot, MAX_PARTS * LIMITS.payloadBytes);
    feed.begin(publisher.round, publisher.broadcast, maxBytes > 0 ? allowanceBytes : 0);
    // The parts have consecutive sequence numbers, by which the client knows them for one snapshot.
    let wasSent = maxBytes > 0 && this.sendPacket(dispatch, maxBytes, 0);
    for (let part = 1; wasSent && part < MAX_PARTS && feed.hasMore; part++) {
      const hasRoom = connection.payloadRoom(nowMs) === LIMITS.payloadBytes;
      wasSent = hasRoom && this.sendPacket(dispatch, LIMITS.payloadBytes, part);
    }
    feed.finish();
  }

  private sendPacket(dispatch: Dispatch, maxBytes: number, part: number): boolean {
    const isFirst = part === 0;
    const { publisher, writer, records, slipMs, nowMs } = dispatch;
    const { tick } = publisher.round;
    writer.rewind(0);
    writeStart(writer, part, tick, this.referee.knownTick);
    if (isFirst) {
      const newSlipMs = slipMs === this.knownSlipMs ? undefined : slipMs;
      writeHeader(
        writer,
        this.schema.avatar,
        this.referee.takeHeader(tick, newSlipMs, this.slack.take()),
      );
    }
    const parcel = this.feed.fill(writer, records, maxBytes, isFirst);
    const sequence = this.connection.send(nowMs, writer.view());
    if (sequence === undefined) this.feed.settle(parcel, false);
    else this.inFlight.set(sequence, { parcel, slipMs: isFirst ? slipMs : undefined });
    return sequence !== undefined;
  }

  private settle(sequence: number, delivered: boolean): void {
    const { parcel, slipMs } = this.inFlight.get(sequence) as SentPacket;
    this.inFlight.delete(sequence);
    this.feed.settle(parcel, delivered);
    if (!delivered || slipMs === undefined) return;
    this.referee.onSnapshotDelivered(parcel.shipment.round.tick);
    this.knownSlipMs = slipMs;
  }
}
