/** An effect as the game's code holds it. */
import type { FieldInfo } from '../schema/record-type.js';
import { cutAt, MAX_SPANS, MAX_TICK, type Spans, spanAt, withSpan } from '../schema/spans.js';
import type { Effect, EffectState, EffectTiming } from '../schema/state.js';
import { type Backing, writerOf } from './backing.js';

export function effectState(spans: Spans, tick: number, tickMs: number): EffectState {
  const span = spanAt(spans, tick);
  return {
    active: span !== undefined,
    remainingMs: span ? (span[1] - tick) * tickMs : 0,
    pending: spans.some(([start]) => start > tick),
  };
}

export class EffectHandle implements Effect {
  readonly #backing: Backing;
  readonly #field: FieldInfo;

  constructor(backing: Backing, field: FieldInfo) {
    this.#backing = backing;
    this.#field = field;
  }

  get active(): boolean {
    return spanAt(this.#spans, this.#backing.effectTick) !== undefined;
  }

  get remainingMs(): number {
    return this.toJSON().remainingMs;
  }

  get pending(): boolean {
    return this.toJSON().pending;
  }

  start(durationMs: number, timing?: EffectTiming): void {
    const start = this.#firstTick(timing);
    this.#add(start, start + this.#ticks(durationMs));
  }

  extend(durationMs: number, timing?: EffectTiming): void {
    const start = Math.max(this.#firstTick(timing), this.#spans.at(-1)?.[1] ?? 0);
    this.#add(start, start + this.#ticks(durationMs));
  }

  cancel(timing?: EffectTiming): void {
    this.#store(cutAt(this.#spans, this.#firstTick(timing)));
  }

  schedule(startTick: number, endTick: number): void {
    const { effectTick } = this.#backing;
    const isWhole = Number.isInteger(startTick) && Math.round(endTick) === endTick;
    if (!(isWhole && startTick >= effectTick && endTick > startTick)) {
      throw new RangeError(
        `${this.#field.path}: cannot schedule ticks ${startTick} to ${endTick}. Give whole ticks in order, from ${effectTick} on.`,
      );
    }
    this.#add(startTick, endTick);
  }

  toJSON(): EffectState {
    return effectState(this.#spans, this.#backing.effectTick, this.#backing.tickMs);
  }

  get #spans(): Spans {
    return this.#backing.read(this.#field) as Spans;
  }

  #firstTick({ inMs }: EffectTiming = {}): number {
    const writer = writerOf(this.#backing, this.#field);
    const delay = inMs === undefined ? writer.noticeTicks(this.#field) : this.#ticks(inMs);
    return this.#backing.effectTick + delay;
  }

  /** Any time at all lasts a tick. */
  #ticks(durationMs: number): number {
    if (!(typeof durationMs === 'number' && durationMs >= 0)) {
      throw new RangeError(`${this.#field.path}: ${durationMs} is not a time of 0 ms or more.`);
    }
    return durationMs === 0 ? 0 : Math.max(1, Math.round(durationMs / this.#backing.tickMs));
  }

  #add(start: number, end: number): void {
    if (start > MAX_TICK) return;
    this.#store(withSpan(this.#spans, [start, end > MAX_TICK ? Number.POSITIVE_INFINITY : end]));
  }

  #store(spans: Spans): void {
    const writer = writerOf(this.#backing, this.#field);
    const oldestTick = writer.oldestNeededTick();
    const needed = spans.filter(([, end]) => end > oldestTick);
    if (needed.filter(([, end]) => end > this.#backing.effectTick).length > MAX_SPANS) {
      throw new RangeError(
        `${this.#field.path}: over ${MAX_SPANS} spans lie ahead. Schedule the rest later.`,
      );
    }
    writer.write(this.#field, needed.slice(-MAX_SPANS));
  }
}
