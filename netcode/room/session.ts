/** One client's seat in a room: its connection, and all that the room keeps about it. */
import type { Connection } from '../../transport/connection.js';
import { ConnectionError, MalformedError, QueueFullError } from '../../transport/errors.js';
import { LIMITS } from '../../transport/limits.js';
import { RateLimit } from '../../transport/rate-limit.js';
import type { PlayerStats } from '../game/rules.js';
import type { Schema } from '../game/schema.js';
import type { SavedPlayer } from '../migration/format/room-record.js';
import type { Feed } from '../replication/feed.js';
import { decodeInput } from '../replication/input-record.js';
import { decodeMessage, type Message } from '../replication/message.js';
import type { Replica } from '../replication/replica.js';
import { decodeReport } from '../replication/report.js';
import type { Cause } from '../replication/snapshot-header.js';
import { Avatar } from './avatar.js';
import { InputTimeline, type SavedTimeline } from './input-timeline.js';
import { Referee } from './referee.js';
import type { RoomEntities } from './room-entities.js';
import { SlackMeter } from './slack-meter.js';
import { SnapshotSender } from './snapshot-sender.js';
import type { TickSchedule } from './tick-schedule.js';

/** A client keeps to the message rate, but an outage delivers this many seconds of it at once. */
const MESSAGE_BACKLOG_SECONDS = 40;
const INPUTS_PER_TICK = 8;
/** Above this, notice allows for one lost snapshot. */
const NOTICEABLE_LOSS = 0.02;
const MAX_ROUTINE_MAIL_BYTES = 16 * 1024;

export interface SessionHost {
  readonly schema: Schema;
  readonly entities: RoomEntities;
  readonly schedule: TickSchedule;
  /** Until then, how early inputs come says nothing of a client's clock. */
  readonly steadyTick: number;
  onMessage(session: Session, message: Message): void;
  onCorrection(cause: Cause): void;
  dismiss(session: Session): void;
}

export class Session {
  readonly timeline: InputTimeline;
  readonly referee: Referee;
  readonly feed: Feed;
  readonly snapshots: SnapshotSender;
  readonly owned = new Set<Replica>();
  private readonly slack: SlackMeter;
  private readonly messageRate: RateLimit;

  constructor(
    private readonly room: SessionHost,
    readonly id: number,
    readonly connection: Connection,
    readonly account: string | undefined,
  ) {
    const { schema, entities } = room;
    const { messageRate } = schema.settings;
    this.timeline = new InputTimeline(schema, entities.tick);
    this.feed = entities.publisher.newFeed(id);
    this.referee = new Referee(schema, entities.world, this.timeline, this.feed, (cause) =>
      room.onCorrection(cause),
    );
    this.slack = new SlackMeter(schema.tickMs);
    this.snapshots = new SnapshotSender(schema, connection, this.feed, this.referee, this.slack);
    this.messageRate = new RateLimit(2 * messageRate, MESSAGE_BACKLOG_SECONDS * messageRate);

    // One packet can hold hundreds of inputs, so the limit on packets is not enough.
    const inputRate = new RateLimit(
      INPUTS_PER_TICK * schema.settings.tickRate,
      2 * LIMITS.queuedInputs,
    );
    connection.checkInput = (bytes, nowMs) => {
      if (!inputRate.allows(nowMs)) throw new MalformedError('too many inputs');
      decodeInput(schema.input, bytes);
    };
    connection.onInput = (bytes, _, nowMs) => {
      const tick = this.timeline.receive(decodeInput(schema.input, bytes), entities.tick);
      if (tick === undefined || tick < room.steadyTick) return;
      this.slack.add(room.schedule.dueMs(tick) - nowMs, entities.tick);
    };
    connection.onPayload = (bytes) =>
      this.referee.receive(decodeReport(schema.avatar, bytes, entities.tick), entities.tick);
    connection.onMessage = (bytes, nowMs) => this.receiveMessage(bytes, nowMs);
  }

  get stats(): PlayerStats {
    const { tick, queuedInputs, guessedTicks } = this.timeline;
    const lateMs = (this.room.entities.tick - tick) * this.room.schema.tickMs;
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

  /** One that is not `final` is a moment that play will have gone on from, and is kept small. */
  save(token: string, isFinal: boolean): SavedPlayer {
    const { id, account, connection, timeline, feed } = this;
    const { mail } = connection;
    let bytes = 0;
    const undelivered = mail.undelivered.filter(({ length }) => {
      bytes += length;
      return isFinal || bytes <= MAX_ROUTINE_MAIL_BYTES;
    });
    const offered = Math.min(mail.offered, mail.first + undelivered.length);
    return {
      id,
      account,
      token,
      mail: { ...mail, undelivered, offered, wentBack: mail.wentBack || !isFinal },
      eyeId: feed.view.eye?.id ?? 0,
      timeline: timeline.saved,
    };
  }

  /** Call once it has taken what it owns. */
  restore(timeline: SavedTimeline, eye: Replica | undefined): void {
    this.timeline.restore(timeline);
    if (this.referee.avatar) this.referee.avatar.state.ownTick = timeline.tick;
    this.lookFrom(eye);
  }

  take(entity: Replica): void {
    entity.ownerId = this.id;
    this.owned.add(entity);
    if (entity.type !== this.room.schema.avatar) return;
    this.referee.setAvatar(new Avatar(this.room.entities, entity, this.feed.view));
    this.endWait();
    this.lookFrom(entity);
  }

  release(entity: Replica): void {
    this.owned.delete(entity);
    if (this.referee.avatar?.state !== entity) return;
    this.referee.setAvatar(undefined);
    const { eye } = this.feed.view;
    this.lookFrom(eye === entity ? undefined : eye);
  }

  lookFrom(eye: Replica | undefined): void {
    this.room.entities.publisher.lookFrom(this.feed, eye, this.referee.avatar?.state);
  }

  /** Brings the avatar to the room's tick, and drops the inputs that it was waiting for. */
  endWait(): void {
    this.timeline.skipTo(this.room.entities.tick);
    if (this.referee.avatar) this.referee.avatar.state.ownTick = this.timeline.tick;
  }

  /** The player leaves the room at once. The connection stays until their messages are delivered. */
  kick(reason: ConnectionError, nowMs: number): void {
    this.connection.close(nowMs, reason);
    this.room.dismiss(this);
  }

  /** A client that cannot keep up is dropped, so that it cannot fail a rule that serves others. */
  sendMessage(bytes: Uint8Array): void {
    try {
      this.connection.sendMessage(bytes);
    } catch (error) {
      if (!(error instanceof QueueFullError)) throw error;
      const message = 'The room has more messages for this client than its link can carry.';
      this.connection.abort(new ConnectionError('too-slow', message));
    }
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
