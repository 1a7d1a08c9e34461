/** A token bucket: `burst` events at once, and `perSecond` in the long run. */
export class RateLimit {
  #tokens = 0;
  #filledAtMs = Number.NEGATIVE_INFINITY;
  readonly #perSecond: number;
  readonly #burst: number;

  constructor(perSecond: number, burst: number) {
    this.#perSecond = perSecond;
    this.#tokens = this.#burst = burst;
  }

  /** A `cost` of 0 only asks whether one more would be allowed. */
  allows(nowMs: number, cost = 1): boolean {
    const earned = (Math.max(0, nowMs - this.#filledAtMs) * this.#perSecond) / 1000;
    this.#tokens = Math.min(this.#burst, this.#tokens + earned);
    this.#filledAtMs = nowMs;
    if (this.#tokens < Math.max(1, cost)) return false;
    this.#tokens -= cost;
    return true;
  }
}
