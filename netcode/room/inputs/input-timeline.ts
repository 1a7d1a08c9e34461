/**
 * One player's inputs, laid out by tick. Every tick gets exactly one step, and never early, so no
 * client can move faster. A late input is waited for, within limits, and then guessed.
 */

import type { InputRecord, ViewTime } from '../../protocol/input-record.js';
import type { Values } from '../../schema/record-type.js';
import type { Schema } from '../../schema/schema.js';
import { restingInput, type Step } from '../../simulation/mover.js';

/** A guess repeats the last input for this long, and then rests. */
const REPEAT_MS = 500;
/** Lateness up to this is ordinary jitter, and is free. */
const FREE_LATE_MS = 100;
const EXTRA_ALLOWANCE_MS = 4000;
const REFUND_PER_TICK = 0.25;

export interface TimelineStep extends Step {
  readonly viewTime: ViewTime;
}

export interface SavedTimeline {
  readonly tick: number;
  readonly guessedTicks: number;
  readonly allowance: number;
  readonly last: TimelineStep | undefined;
  readonly queue: readonly TimelineStep[];
}

const NO_VIEW_TIME: ViewTime = { delayMs: 0, behindMs: new Map() };

export class InputTimeline {
  /** The last tick run on a guess in place of an input that the client had predicted with. */
  lastGuessTick = Number.NEGATIVE_INFINITY;
  guessedTicks = 0;
  /** Its client has gone, so no input is waited for or guessed. */
  isClosed = false;
  private readonly queue: TimelineStep[] = [];
  /** The input before, whose tick and view time the next may leave out. */
  private previous: TimelineStep | undefined;
  private newestTick = Number.NEGATIVE_INFINITY;
  /** The last input that ran, or came too late to. */
  private last: TimelineStep | undefined;
  private readonly maxAllowance: number;
  private allowance: number;

  /** `tick` is the last one that has had its step. */
  constructor(
    private readonly schema: Schema,
    public tick: number,
  ) {
    this.maxAllowance = schema.ticks(schema.settings.maxLateMs + EXTRA_ALLOWANCE_MS);
    this.allowance = this.maxAllowance;
  }

  get queuedInputs(): number {
    return this.queue.length;
  }

  get saved(): SavedTimeline {
    const { tick, guessedTicks, allowance, last } = this;
    return { tick, guessedTicks, allowance, last, queue: [...this.queue] };
  }

  restore({ tick, guessedTicks, allowance, last, queue }: SavedTimeline): void {
    this.tick = tick;
    this.guessedTicks = guessedTicks;
    this.allowance = allowance;
    this.last = last;
    this.queue.push(...queue);
    this.newestTick = (queue.at(-1) ?? last)?.tick ?? this.newestTick;
  }

  /** Returns the input's tick, or undefined if it has none or goes back in time. */
  receive(record: InputRecord, roomTick: number): number | undefined {
    const { previous } = this;
    const tick = record.tick ?? (previous && previous.tick + 1);
    if (tick === undefined) return undefined;
    const viewTime = record.viewTime ?? previous?.viewTime ?? NO_VIEW_TIME;
    const step = { tick, input: record.input, guessed: false, viewTime };
    this.previous = step;
    if (tick <= this.newestTick) return undefined;
    this.newestTick = tick;
    if (tick <= this.tick) this.last = step;
    else if (tick <= roomTick + this.schema.maxAheadTicks) this.queue.push(step);
    return tick;
  }

  close(): void {
    this.isClosed = true;
  }

  /** For a new connection. After `close`, its inputs owe nothing to the last one's. */
  open(): void {
    this.previous = undefined;
    if (!this.isClosed) return;
    this.isClosed = false;
    this.queue.length = 0;
    this.newestTick = Number.NEGATIVE_INFINITY;
    this.last &&= { ...this.last, input: restingInput(this.schema.input, this.last.input) };
  }

  /** Ends any wait. The inputs for the ticks passed over are dropped. */
  skipTo(tick: number): void {
    this.tick = Math.max(this.tick, tick);
    while (this.queue[0] && this.queue[0].tick <= tick) this.last = this.queue.shift();
  }

  /** Runs every step that is ready, up to the room's tick. `run` may call `skipTo`. */
  advance(roomTick: number, run: (step: TimelineStep) => void): void {
    const freeTicks = this.schema.ticks(FREE_LATE_MS);
    const maxLateTicks = this.schema.ticks(this.schema.settings.maxLateMs);
    const earned = this.allowance >= 1 ? maxLateTicks : Math.min(freeTicks, maxLateTicks);
    const patience = this.isClosed ? 0 : earned;
    const guessedBefore = this.guessedTicks;
    while (this.tick < roomTick && (this.queue.length > 0 || roomTick - this.tick > patience)) {
      run(this.stepFor(++this.tick));
    }
    const isLate = this.guessedTicks > guessedBefore || roomTick - this.tick > freeTicks;
    const allowance = this.allowance + (isLate ? -1 : REFUND_PER_TICK);
    this.allowance = Math.max(0, Math.min(this.maxAllowance, allowance));
  }

  private stepFor(tick: number): TimelineStep {
    const { queue, last } = this;
    if (queue[0]?.tick === tick) {
      this.last = queue.shift();
      return this.last as TimelineStep;
    }
    // Inputs come in order, so a later one means that the client passed this tick over, at rest.
    const isOverdue = last !== undefined && queue.length === 0 && !this.isClosed;
    if (isOverdue) {
      this.guessedTicks++;
      this.lastGuessTick = tick;
    }
    const repeats = isOverdue && tick - last.tick <= this.schema.ticks(REPEAT_MS);
    const input = repeats
      ? this.withoutPresses(last.input)
      : restingInput(this.schema.input, last?.input);
    return { tick, input, guessed: true, viewTime: last?.viewTime ?? NO_VIEW_TIME };
  }

  private withoutPresses(input: Values): Values {
    return this.schema.input.build(({ kind, name }) => kind !== 'press' && input[name]);
  }
}
