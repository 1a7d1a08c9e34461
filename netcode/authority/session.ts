/** One client's seat in a room: its connection, and all that the room keeps about it. */
import { BitWriter } from '../../transport/bits.js';
import type { Connection } from '../../transport/connection.js';
import { ConnectionError, MalformedError, QueueFullError } from '../../transport/errors.js';
import { RateLimit } from '../../transport/rate-limit.js';
import type { PlayerStats } from '../game/rules.js';
import type { Schema } from '../game/schema.js';
import { EntityFeed, type Paths } from '../replication/entity-feed.js';
import type { Draft } from '../replication/entity-record.js';
import { decodeInput } from '../replication/input-record.js';
import { decodeMessage, type Message } from '../replication/message.js';
import { decodeReport } from '../replication/report.js';
import { writeHeader } from '../replication/snapshot-header.js';
import type { EntityState } from '../world/entity-state.js';
import type { World } from '../world/world.js';
import { InputTimeline } from './input-timeline.js';
import { Referee } from './referee.js';
import { SlackMeter } from './slack-meter.js';
import type { TickSchedule } from './tick-schedule.js';

/** A client keeps to the message rate, but an outage delivers this many seconds of it at once. */
const MESSAGE_BACKLOG_SECONDS = 40;
/** Above this, notice allows for one lost snapshot. */
const NOTICEABLE_LOSS = 0.02;

export interface SessionHost {
  readonly schema: Schema;
  readonly world: World;
  readonly schedule: TickSchedule;
  readonly tick: number;
  onMessage(session: Session, message: Message): void;
}

interface SentSnapshot {
  readonly tick: number;
  readonly slipMs: number;
  readonly records: readonly Draft[];
}

export class Session {
  readonly timeline: InputTimeline;
  readonly referee: Referee;
  readonly feed: EntityFeed;
  readonly owned = new Set<EntityState>();
  private readonly slack: SlackMeter;
  private readonly messageRate: RateLimit;
  private readonly inFlight = new Map<number, SentSnapshot>();
  /** Undefined until a snapshot has been delivered. */
  private knownSlipMs: number | undefined;

  constructor(
    private readonly room: SessionHost,
    readonly id: number,
    readonly connection: Connection,
  ) {
    const { schema, world } = room;
    const { messageRate } = schema.settings;
    this.timeline = new InputTimeline(schema, room.tick);
    this.referee = new Referee(schema, world, this.timeline);
    this.feed = new EntityFeed(schema, id);
    this.slack = new SlackMeter(schema.tickMs);
    this.messageRate = new RateLimit(2 * messageRate, MESSAGE_BACKLOG_SECONDS * messageRate);

    connection.checkInput = (bytes) => decodeInput(schema.input, bytes);
    connection.onInput = (bytes, _, nowMs) => {
      const tick = this.timeline.receive(decodeInput(schema.input, bytes), room.tick);
      if (tick !== undefined) this.slack.add(room.schedule.dueMs(tick) - nowMs, room.tick);
    };
    connection.onPayload = (bytes) =>
      this.referee.receive(decodeReport(schema.avatar, bytes, room.tick), room.tick);
    connection.onMessage = (bytes, nowMs) => this.receiveMessage(bytes, nowMs);
    connection.onNotice = (sequence, delivered) => this.settle(sequence, delivered);
  }

  get stats(): PlayerStats {
    const { tick, queuedInputs, guessedTicks } = this.timeline;
    const lateMs = (this.room.tick - tick) * this.room.schema.tickMs;
    return { ...this.connection.stats, lateMs, queuedInputs, guessedTicks };
  }

  /** How long it takes for news to reach this client ahead of its prediction. */
  get noticeMs(): number {
    const { rttMs, jitterMs, loss } = this.connection.stats;
    const { tickMs, ticksPerSnapshot } = this.room.schema;
    const snapshots = loss > NOTICEABLE_LOSS ? 2 : 1;
    const slackMs = Math.max(0, this.slack.latest.medianMs);
    return rttMs + 2 * jitterMs + slackMs + snapshots * ticksPerSnapshot * tickMs;
  }

  /** A client that cannot keep up is dropped, so that it cannot fail a rule that serves others. */
  sendMessage(bytes: Uint8Array): void {
    if (this.connection.state !== 'open') return;
    try {
      this.connection.sendMessage(bytes);
    } catch (error) {
      if (!(error instanceof QueueFullError)) throw error;
      const message = 'The room has more messages for this client than its link can carry.';
      this.connection.abort(new ConnectionError('too-slow', message));
    }
  }

  sendSnapshot(paths: Paths, nowMs: number): void {
    const maxBytes = this.connection.payloadRoom(nowMs);
    if (maxBytes === 0) return;
    const { schema, schedule, tick } = this.room;
    const { slipMs } = schedule;
    const header = {
      tick,
      slipMs: slipMs === this.knownSlipMs ? undefined : slipMs,
      slack: this.slack.take(),
      ...this.referee.takeNews(),
    };
    const writer = new BitWriter();
    writeHeader(writer, schema.avatar, header, this.knownSlipMs === undefined);
    const records = this.feed.write(writer, tick, paths, maxBytes);
    const sequence = this.connection.send(nowMs, writer.finish());
    if (sequence === undefined) this.feed.settle(records, tick, false);
    else this.inFlight.set(sequence, { tick, slipMs, records });
  }

  private settle(sequence: number, delivered: boolean): void {
    const { tick, slipMs, records } = this.inFlight.get(sequence) as SentSnapshot;
    this.inFlight.delete(sequence);
    this.feed.settle(records, tick, delivered);
    if (!delivered) return;
    this.referee.onSnapshotDelivered(tick);
    this.knownSlipMs = slipMs;
  }

  /** The reliable stream cannot skip a message, so a bad one ends the connection. */
  private receiveMessage(bytes: Uint8Array, nowMs: number): void {
    try {
      if (!this.messageRate.allows(nowMs)) throw new MalformedError('it is over the rate limit');
      this.room.onMessage(this, decodeMessage(this.room.schema.toRoom, bytes));
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      const message = `The room refused a message: ${error.message}.`;
      this.connection.abort(new ConnectionError('bad-peer', message));
    }
  }
}
