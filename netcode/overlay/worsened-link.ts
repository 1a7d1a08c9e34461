/** Delays and drops a client's own packets, both ways. */
import type { Client } from '../client/client.js';

export interface Worsening {
  /** Added to the round trip: half of it each way. */
  readonly delayMs: number;
  /** Each packet waits up to this much longer, evenly at random. */
  readonly jitterMs: number;
  /** The chance that a packet is dropped, each way. */
  readonly lossPercent: number;
}

interface HeldPacket {
  readonly dueMs: number;
  readonly pass: (nowMs: number) => void;
}

const UNHARMED: Worsening = { delayMs: 0, jitterMs: 0, lossPercent: 0 };

export class WorsenedLink {
  private worsening = UNHARMED;
  private stalledUntilMs = 0;
  private isIntercepting = false;
  /** Soonest first. One timer serves them all, since a timer each would reorder them. */
  private readonly held: HeldPacket[] = [];
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly client: Pick<Client, 'intercept'>) {}

  get isActive(): boolean {
    const isSet = Object.values(this.worsening).some((amount) => amount > 0);
    return isSet || performance.now() < this.stalledUntilMs;
  }

  set(changes: Partial<Worsening>): void {
    this.worsening = { ...this.worsening, ...changes };
    this.updateInterceptor();
  }

  /** Holds every packet for that long, and then lets them all go. */
  stall(durationMs: number): void {
    this.stalledUntilMs = performance.now() + durationMs;
    this.updateInterceptor();
  }

  restore(): void {
    this.stalledUntilMs = 0;
    this.set(UNHARMED);
    // Later, because this may be called from a listener, in the middle of another packet.
    queueMicrotask(() => this.release(Number.POSITIVE_INFINITY));
  }

  /** A client has one interceptor, so it is taken only while it is needed. */
  private updateInterceptor(): void {
    if (this.isActive === this.isIntercepting) return;
    this.isIntercepting = !this.isIntercepting;
    this.client.intercept(this.isIntercepting ? (pass) => this.hold(pass) : undefined);
  }

  private hold(pass: HeldPacket['pass']): void {
    const { delayMs, jitterMs, lossPercent } = this.worsening;
    if (100 * Math.random() < lossPercent) return;
    const nowMs = performance.now();
    const dueMs = Math.max(nowMs, this.stalledUntilMs) + delayMs / 2 + jitterMs * Math.random();
    if (dueMs <= nowMs && this.held.length === 0) {
      this.updateInterceptor();
      pass(nowMs);
      return;
    }
    const index = this.held.findLastIndex((packet) => packet.dueMs <= dueMs) + 1;
    this.held.splice(index, 0, { dueMs, pass });
    if (index === 0) this.wakeForNext();
  }

  private release(untilMs: number): void {
    const dueCount = this.held.findLastIndex(({ dueMs }) => dueMs <= untilMs) + 1;
    const due = this.held.splice(0, dueCount);
    this.wakeForNext();
    for (const { pass } of due) pass(performance.now());
  }

  private wakeForNext(): void {
    clearTimeout(this.timer);
    const [next] = this.held;
    if (!next) return;
    const waitMs = Math.ceil(next.dueMs - performance.now());
    this.timer = setTimeout(() => this.release(performance.now()), waitMs);
  }
}
