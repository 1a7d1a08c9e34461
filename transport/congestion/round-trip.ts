/** The base delay is remembered for one to two such periods, so that it follows a new route. */
const BASE_PERIOD_MS = 10_000;

/** Smoothed round-trip time and its variation, as RFC 9002 section 5 computes them. */
export class RoundTrip {
  measured = false;
  smoothedMs = 250;
  latestMs = 250;
  jitterMs = 0;
  #lowestMs = Number.POSITIVE_INFINITY;
  #lowestBeforeMs = Number.POSITIVE_INFINITY;
  #periodEndsMs = 0;

  /** The round trip with every queue empty. */
  get baseMs(): number {
    return Math.min(this.#lowestMs, this.#lowestBeforeMs, this.smoothedMs);
  }

  /** `heldMs` is how long the peer sat on the packet before it answered. */
  sample(sentAtMs: number, nowMs: number, heldMs: number): void {
    const rttMs = Math.max(0, nowMs - sentAtMs - heldMs);
    this.latestMs = rttMs;
    if (!this.measured) this.smoothedMs = rttMs;
    this.measured = true;
    this.jitterMs += (Math.abs(rttMs - this.smoothedMs) - this.jitterMs) / 4;
    this.smoothedMs += (rttMs - this.smoothedMs) / 8;

    if (nowMs >= this.#periodEndsMs) {
      this.#lowestBeforeMs = this.#lowestMs;
      this.#lowestMs = rttMs;
      this.#periodEndsMs = nowMs + BASE_PERIOD_MS;
    }
    this.#lowestMs = Math.min(this.#lowestMs, rttMs);
  }

  /** Another link has another base delay. */
  forgetBase(): void {
    this.#lowestMs = this.#lowestBeforeMs = Number.POSITIVE_INFINITY;
  }
}
