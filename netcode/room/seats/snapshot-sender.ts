/** Sends one client its snapshots, and tells the replicator and the validator what became of them. */
import type { BitWriter } from '../../../transport/bits.js';
import type { Connection } from '../../../transport/connection.js';
import { LIMITS } from '../../../transport/limits.js';
import { MAX_PARTS, writeHeader, writeStart } from '../../protocol/snapshot-header.js';
import type { ClientReplicator, SentRecords } from '../../replication/client-replicator.js';
import type { Publisher } from '../../replication/publisher.js';
import type { RecordWriter } from '../../replication/record-writer.js';
import type { Schema } from '../../schema/schema.js';
import type { PredictionValidator } from '../inputs/prediction-validator.js';
import type { SlackMeter } from '../inputs/slack-meter.js';

/** What all of a room's senders share for one snapshot. */
export interface Dispatch {
  readonly publisher: Publisher;
  readonly writer: BitWriter;
  readonly records: RecordWriter;
  readonly slipMs: number;
  readonly nowMs: number;
}

interface SentPacket {
  readonly sent: SentRecords;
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
    private readonly replicator: ClientReplicator,
    private readonly validator: PredictionValidator,
    private readonly slack: SlackMeter,
  ) {
    connection.onNotice = (sequence, delivered) => this.settle(sequence, delivered);
  }

  send(dispatch: Dispatch): void {
    const { connection, replicator, schema } = this;
    const { publisher, nowMs } = dispatch;
    const maxBytes = connection.payloadRoom(nowMs);
    const perSnapshot =
      (connection.budgetBytesPerSecond * schema.ticksPerSnapshot * schema.tickMs) / 1000;
    const allowanceBytes = Math.min(perSnapshot, MAX_PARTS * LIMITS.payloadBytes);
    replicator.begin(publisher.round, publisher.broadcast, maxBytes > 0 ? allowanceBytes : 0);
    // The parts have consecutive sequence numbers, by which the client knows them for one snapshot.
    let wasSent = maxBytes > 0 && this.sendPacket(dispatch, maxBytes, 0);
    for (let part = 1; wasSent && part < MAX_PARTS && replicator.hasMore; part++) {
      const hasRoom = connection.payloadRoom(nowMs) === LIMITS.payloadBytes;
      wasSent = hasRoom && this.sendPacket(dispatch, LIMITS.payloadBytes, part);
    }
    replicator.finish();
  }

  private sendPacket(dispatch: Dispatch, maxBytes: number, part: number): boolean {
    const isFirst = part === 0;
    const { publisher, writer, records, slipMs, nowMs } = dispatch;
    const { tick } = publisher.round;
    writer.rewind(0);
    writeStart(writer, part, tick, this.validator.knownTick);
    if (isFirst) {
      const newSlipMs = slipMs === this.knownSlipMs ? undefined : slipMs;
      writeHeader(
        writer,
        this.schema.avatar,
        this.validator.takeHeader(tick, newSlipMs, this.slack.take()),
      );
    }
    const sent = this.replicator.fill(writer, records, maxBytes, isFirst);
    const sequence = this.connection.send(nowMs, writer.view());
    if (sequence === undefined) this.replicator.settle(sent, false);
    else this.inFlight.set(sequence, { sent, slipMs: isFirst ? slipMs : undefined });
    return sequence !== undefined;
  }

  private settle(sequence: number, delivered: boolean): void {
    const { sent, slipMs } = this.inFlight.get(sequence) as SentPacket;
    this.inFlight.delete(sequence);
    this.replicator.settle(sent, delivered);
    if (!delivered || slipMs === undefined) return;
    this.validator.onSnapshotDelivered(sent.snapshot.round.tick);
    this.knownSlipMs = slipMs;
  }
}
