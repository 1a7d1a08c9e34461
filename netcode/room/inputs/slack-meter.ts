/** How early a client's inputs arrive, for its clock to steer by. */
import { REPORT_INTERVAL_MS } from '../../protocol/report.js';
import { MAX_SPREAD_MS, type Slack } from '../../protocol/snapshot-header.js';

const WINDOW_MS = 1000;
const MIN_SAMPLES = 9;

export class SlackMeter {
  latest: Slack = { medianMs: 0, spreadMs: 0 };
  private readonly samples: number[] = [];
  private readonly windowSize: number;
  private sampledTick = -1;
  private sortedTick = -1;
  /** An idle player's batch stands for all its ticks, or the window would stretch over seconds. */
  private readonly batchTicks: number;
  private copies = 0;
  private isFresh = false;

  constructor(tickMs: number) {
    this.windowSize = Math.max(MIN_SAMPLES, Math.round(WINDOW_MS / tickMs));
    this.batchTicks = Math.max(1, Math.round(REPORT_INTERVAL_MS / tickMs));
  }

  /**
   * One sample for each room tick, the last. The burst after a stall thus counts as one batch, by its
   * freshest input, and cannot move the median.
   */
  add(slackMs: number, roomTick: number): void {
    const { samples } = this;
    if (roomTick === this.sampledTick) samples.length -= this.copies;
    else this.copies = Math.min(this.batchTicks, roomTick - this.sampledTick);
    this.sampledTick = roomTick;
    for (let i = 0; i < this.copies; i++) samples.push(slackMs);
    while (samples.length > this.windowSize) samples.shift();
    this.isFresh = true;
  }

  /** Undefined when no input has come since the last call: old figures would mislead the clock. */
  take(): Slack | undefined {
    if (!this.isFresh) return undefined;
    this.isFresh = false;
    // Sorting for every snapshot is dear, and a median of a second moves slowly.
    const isSettled = this.samples.length === this.windowSize;
    if (isSettled && this.sampledTick - this.sortedTick < this.windowSize / 10) return this.latest;
    this.sortedTick = this.sampledTick;
    const sorted = Float64Array.from(this.samples).sort();
    const medianMs = sorted[sorted.length >> 1] as number;
    const lowMs = sorted[Math.floor(sorted.length / 10)] as number;
    this.latest = { medianMs, spreadMs: Math.min(MAX_SPREAD_MS, medianMs - lowMs) };
    return this.latest;
  }
}
