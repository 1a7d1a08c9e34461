/** A token bucket: `burst` events at once, and `perSecond` in the long run. */
export class RateLimit {
  private tokens: number;
  private filledAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  allows(nowMs: number): boolean {
    const earned = (Math.max(0, nowMs - this.filledAtMs) * this.perSecond) / 1000;
    this.tokens = Math.min(this.burst, this.tokens + earned);
    this.filledAtMs = nowMs;
    if (this.tokens < 1) return false;
    this.tokens -= 1;
    return true;
  }
}
