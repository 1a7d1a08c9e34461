/** How early a client's inputs arrive, for its clock to steer by. */
import { MAX_SPREAD_MS, type Slack } from '../replication/snapshot-header.js';

const WINDOW_MS = 1000;
const MIN_SAMPLES = 9;

export class SlackMeter {
  latest: Slack = { medianMs: 0, spreadMs: 0 };
  private readonly samples: number[] = [];
  private readonly windowSize: number;
  private sampledTick = -1;
  private isFresh = false;

  constructor(tickMs: number) {
    this.windowSize = Math.max(MIN_SAMPLES, Math.round(WINDOW_MS / tickMs));
  }

  /**
   * One sample for each room tick, the last. The burst after a stall thus counts once, by its
   * freshest input, and cannot move the median.
   */
  add(slackMs: number, roomTick: number): void {
    if (roomTick === this.sampledTick) this.samples.pop();
    this.sampledTick = roomTick;
    this.samples.push(slackMs);
    if (this.samples.length > this.windowSize) this.samples.shift();
    this.isFresh = true;
  }

  /** Undefined when no input has come since the last call: old figures would mislead the clock. */
  take(): Slack | undefined {
    if (!this.isFresh) return undefined;
    this.isFresh = false;
    const sorted = Float64Array.from(this.samples).sort();
    const medianMs = sorted[sorted.length >> 1] as number;
    const lowMs = sorted[Math.floor(sorted.length / 10)] as number;
    this.latest = { medianMs, spreadMs: Math.min(MAX_SPREAD_MS, medianMs - lowMs) };
    return this.latest;
  }
}
