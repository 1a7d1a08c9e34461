/** A client's reliable messages, both ways. */
import type { Connection } from '../../transport/connection.js';
import { ConnectionError, MalformedError } from '../../transport/errors.js';
import { LIMITS } from '../../transport/limits.js';
import { RateLimit } from '../../transport/rate-limit.js';
import type { Values } from '../game/record-type.js';
import type { Schema } from '../game/schema.js';
import { decodeMessage, encodeMessage } from '../replication/message.js';
import { Listeners } from './listeners.js';

/** Messages of a name that nobody listens for yet are held; past this many, the oldest go. */
const MAX_HELD = 1000;

export class Mailbox {
  private readonly listeners: Listeners;
  private readonly rate: RateLimit;
  /** The room may speak before `join` has returned. */
  private readonly held = new Map<string, { messages: Uint8Array[]; bytes: number }>();

  constructor(
    private readonly schema: Schema,
    private readonly connection: Connection,
    onError: (error: unknown) => void,
  ) {
    const { messageRate } = schema.settings;
    this.listeners = new Listeners(onError);
    this.rate = new RateLimit(messageRate, 2 * messageRate);
    connection.onMessage = (bytes) => this.receive(bytes);
  }

  send(name: string, values: Values, nowMs: number): boolean {
    const bytes = encodeMessage(this.schema.toRoom, { name, values });
    if (!this.rate.allows(nowMs)) {
      throw new RangeError(
        `${name}: over the limit of ${this.schema.settings.messageRate} messages a second. Send fewer, or raise messageRate.`,
      );
    }
    return this.connection.sendMessage(bytes);
  }

  listen(name: string, listener: (message: never) => void): () => void {
    this.schema.toClient.named(name);
    const stop = this.listeners.add(name, listener);
    const held = this.held.get(name)?.messages ?? [];
    this.held.delete(name);
    for (const bytes of held) this.receive(bytes);
    return stop;
  }

  private receive(bytes: Uint8Array): void {
    try {
      const { name, values } = decodeMessage(this.schema.toClient, bytes);
      if (this.listeners.has(name)) this.listeners.emit(name, values);
      else this.hold(name, bytes);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      const message = `The room sent a malformed message: ${error.message}.`;
      this.connection.abort(new ConnectionError('bad-peer', message));
    }
  }

  private hold(name: string, bytes: Uint8Array): void {
    const held = this.held.get(name) ?? { messages: [], bytes: 0 };
    this.held.set(name, held);
    held.messages.push(bytes);
    held.bytes += bytes.length;
    while (held.messages.length > MAX_HELD || held.bytes > LIMITS.queuedMessageBytes) {
      held.bytes -= held.messages.shift()?.length ?? 0;
    }
  }
}
