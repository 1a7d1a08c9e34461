/** Keeps trying to give a connection a DataChannel, and says why while it has none. */
import type { Connection } from '../connection.js';
import { messageOf } from '../errors.js';
import type { Channel } from '../links/link.js';
import type { Fallback } from '../stats.js';
import type { Description } from './signals.js';

/** A handshake under heavy loss can take far longer than it takes to suspect a firewall. */
const SUSPECT_BLOCKED_MS = 4000;
const ATTEMPT_MS = 12_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;
/** A channel that lasted this long resets the wait between attempts. */
const STABLE_MS = 10_000;

const OPENING: Fallback = { code: 'opening', message: 'The DataChannel is still opening.' };
const UDP_BLOCKED: Fallback = {
  code: 'udp-blocked',
  message:
    "No DataChannel opened, so UDP seems to be blocked. Check the firewalls at both ends, and the server's UDP port and public address.",
};
const GONE_QUIET: Fallback = {
  code: 'channel-lost',
  message: 'The DataChannel has stopped delivering packets.',
};

export class ChannelDialer {
  private attempts = 0;
  private opening: { channel: Channel; sinceMs: number; answered: boolean } | undefined;
  private attached = false;
  private nextAttemptMs = 0;
  private retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly connection: Connection,
    private readonly offerChannel: () => Channel,
    private readonly sendOffer: (offer: Description) => void,
  ) {
    connection.fallback = OPENING;
    connection.whenClosed(() => this.opening?.channel.close());
  }

  update(nowMs: number, canSignal: boolean): void {
    if (this.opening) {
      const waitedMs = nowMs - this.opening.sinceMs;
      if (waitedMs > SUSPECT_BLOCKED_MS) this.connection.fallback = UDP_BLOCKED;
      if (waitedMs > ATTEMPT_MS) this.retryLater(UDP_BLOCKED, nowMs);
    } else if (this.attached) {
      // Should acks stop, the connection leaves the channel well before it gives it up.
      if (this.connection.link === 'datachannel') this.connection.fallback = GONE_QUIET;
    } else if (canSignal && nowMs >= this.nextAttemptMs) {
      this.attempt(nowMs);
    }
  }

  acceptAnswer({ attempt, sdp }: Description): void {
    if (!this.opening || this.opening.answered || attempt !== this.attempts) return;
    this.opening.answered = true;
    this.opening.channel.acceptDescription(sdp);
  }

  /** The socket was replaced, so the network may be another, and an offer may have been lost. */
  startOver(): void {
    this.opening?.channel.close();
    this.opening = undefined;
    this.nextAttemptMs = 0;
    this.retryMs = FIRST_RETRY_MS;
  }

  private attempt(nowMs: number): void {
    const attempt = ++this.attempts;
    const unavailable = (reason: string, atMs: number): void => {
      const message = `A DataChannel could not be set up: ${reason}`;
      this.retryLater({ code: 'unavailable', message }, atMs);
    };
    try {
      const channel = this.offerChannel();
      this.opening = { channel, sinceMs: nowMs, answered: false };
      channel.onDescription = (sdp) => this.sendOffer({ type: 'offer', attempt, sdp });
      channel.onClose = unavailable;
      channel.onOpen = (atMs) => this.attach(channel, atMs);
    } catch (error) {
      unavailable(messageOf(error), nowMs);
    }
  }

  private attach(channel: Channel, nowMs: number): void {
    this.opening = undefined;
    this.attached = true;
    this.connection.fallback = OPENING;
    this.connection.attach(channel, nowMs, (reason, lostAtMs) => {
      this.attached = false;
      if (lostAtMs - nowMs > STABLE_MS) this.retryMs = FIRST_RETRY_MS;
      const message = `The DataChannel was lost: ${reason}. Another is being opened.`;
      this.retryLater({ code: 'channel-lost', message }, lostAtMs);
    });
  }

  private retryLater(fallback: Fallback, nowMs: number): void {
    this.opening?.channel.close();
    this.opening = undefined;
    this.connection.fallback = fallback;
    this.nextAttemptMs = nowMs + this.retryMs;
    this.retryMs = Math.min(LAST_RETRY_MS, 2 * this.retryMs);
  }
}
