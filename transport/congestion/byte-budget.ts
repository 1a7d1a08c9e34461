/**
 * Congestion control. SCTP does none for a channel with a packet lifetime, so this does: the
 * rate falls while a queue is building on the path, and rises while it holds the sender back.
 * Ordinary loss does not lower it, because a lossy radio link is not a full one.
 */
import { LIMITS } from '../limits.js';
import type { RoundTrip } from './round-trip.js';

const MIN_RATE = 12_000;
const START_RATE = 80_000;
const MAX_RATE = 1_000_000;
/** Slowing starts at the first and ends at the second, so the base delay is seen again. */
const FULL_QUEUE_MS = 30;
const EMPTY_QUEUE_MS = 8;
const MAX_JITTER_ALLOWANCE_MS = 80;
/** A link with no buffer shows that it is full only by dropping this share. */
const CONGESTED_LOSS = 0.4;
const LOSS_SAMPLE_PACKETS = 32;
/** The share that a round may add: careful after the link was full, bolder while all is well. */
const MIN_GROWTH = 0.01;
const MAX_GROWTH = 0.5;
const MIN_ROUND_MS = 60;
const BURST_MS = 35;
const MAX_DEBT_BYTES = 2 * LIMITS.packetBytes;

/** State and messages each get half of the rate, and whatever the other leaves. */
export type Spender = 'state' | 'messages';

export class ByteBudget {
  bytesPerSecond = START_RATE;
  #stateCredit = 1;
  #messageCredit = 1;
  #filledAtMs = 0;

  #roundStartMs = 0;
  #lowestRttMs = Number.POSITIVE_INFINITY;
  #deliveredBytes = 0;
  #wasLimited = false;
  /** While a queue is draining: the rate at which the link has been seen to deliver. */
  #capacity: number | undefined;
  #growth = MAX_GROWTH;
  #previousRttMs = 0;
  #stepMs = 0;
  #turnMs = 0;
  #settledPackets = 0;
  #lostPackets = 0;
  readonly #roundTrip: RoundTrip;

  constructor(roundTrip: RoundTrip, nowMs: number) {
    this.#roundTrip = roundTrip;
    this.#filledAtMs = this.#roundStartMs = nowMs;
  }

  /** Any credit buys a whole packet; the debt is paid off before the next. */
  allows(spender: Spender, nowMs: number): boolean {
    this.#refill(nowMs);
    const allowed = (spender === 'state' ? this.#stateCredit : this.#messageCredit) > 0;
    if (!allowed) this.#wasLimited = true;
    return allowed;
  }

  spend(stateBytes: number, messageBytes: number): void {
    this.#stateCredit = Math.max(this.#stateCredit - stateBytes, -MAX_DEBT_BYTES);
    this.#messageCredit = Math.max(this.#messageCredit - messageBytes, -MAX_DEBT_BYTES);
  }

  onSettled(wireBytes: number, delivered: boolean): void {
    this.#settledPackets++;
    if (delivered) this.#deliveredBytes += wireBytes;
    else this.#lostPackets++;
  }

  /** Once a round trip, judges the queue by the round's lowest delay, less what jitter explains. */
  onRoundTripSample(nowMs: number): void {
    const { latestMs, smoothedMs, baseMs } = this.#roundTrip;
    this.#trackJitter(latestMs);
    this.#lowestRttMs = Math.min(this.#lowestRttMs, latestMs);
    const roundMs = nowMs - this.#roundStartMs;
    if (roundMs < Math.max(MIN_ROUND_MS, smoothedMs)) return;

    const queueMs =
      this.#lowestRttMs - baseMs - Math.min(MAX_JITTER_ALLOWANCE_MS, 4 * this.#turnMs);
    const limitMs = this.#capacity === undefined ? FULL_QUEUE_MS : EMPTY_QUEUE_MS;
    if (this.#takeLossVerdict() || queueMs > limitMs) {
      this.#slowDown((this.#deliveredBytes * 1000) / roundMs);
    } else {
      this.#speedUp();
    }
    this.#roundStartMs = nowMs;
    this.#lowestRttMs = Number.POSITIVE_INFINITY;
    this.#deliveredBytes = 0;
    this.#wasLimited = false;
  }

  #slowDown(deliveredRate: number): void {
    const rate = this.bytesPerSecond;
    this.#capacity = Math.max(this.#capacity ?? 0, Math.min(rate, deliveredRate));
    this.bytesPerSecond = Math.max(MIN_RATE, rate / 2, 0.85 * Math.min(rate, deliveredRate));
    this.#growth = MIN_GROWTH;
  }

  #speedUp(): void {
    const rate = this.bytesPerSecond;
    if (this.#capacity !== undefined) {
      this.bytesPerSecond = Math.max(rate, 0.85 * this.#capacity);
      this.#capacity = undefined;
    } else if (this.#wasLimited || rate < START_RATE) {
      this.bytesPerSecond = Math.min(MAX_RATE, rate * (1 + this.#growth));
      this.#growth = Math.min(MAX_GROWTH, 1.2 * this.#growth);
    }
  }

  /** Jitter turns the delay up and down from packet to packet; a queue moves it one way. */
  #trackJitter(rttMs: number): void {
    const stepMs = rttMs - this.#previousRttMs;
    const turnMs =
      stepMs * this.#stepMs < 0 ? Math.min(Math.abs(stepMs), Math.abs(this.#stepMs)) : 0;
    this.#turnMs += (Math.min(turnMs, MAX_JITTER_ALLOWANCE_MS) - this.#turnMs) / 32;
    this.#previousRttMs = rttMs;
    this.#stepMs = stepMs;
  }

  #takeLossVerdict(): boolean {
    if (this.#settledPackets < LOSS_SAMPLE_PACKETS) return false;
    const congested = this.#wasLimited && this.#lostPackets > CONGESTED_LOSS * this.#settledPackets;
    this.#settledPackets = this.#lostPackets = 0;
    return congested;
  }

  #refill(nowMs: number): void {
    if (nowMs <= this.#filledAtMs) return;
    const share = (this.bytesPerSecond * (nowMs - this.#filledAtMs)) / 2000;
    const cap = Math.max(LIMITS.packetBytes, (this.bytesPerSecond * BURST_MS) / 1000);
    const state = this.#stateCredit + share;
    const messages = this.#messageCredit + share;
    this.#stateCredit = Math.min(cap, state + Math.max(0, messages - cap));
    this.#messageCredit = Math.min(cap, messages + Math.max(0, state - cap));
    this.#filledAtMs = nowMs;
  }
}
