/** An effect's value: the spans of ticks in which it holds. Sorted, and never touching. */
import type { BitReader, BitWriter } from '../../transport/bits.js';
import type { Codec } from './codecs/codec.js';

/** From `start` up to, but not including, `end`, which may be Infinity. */
export type Span = readonly [start: number, end: number];
export type Spans = readonly Span[] & {
  /** While `move` waits for the notice of a change: the same effect as rules see it, with no wait. */
  readonly forRules?: readonly Span[];
};

export const MAX_SPANS = 15;
/** Ticks and lengths stay below this, so each takes at most five bytes. */
export const MAX_TICK = 2 ** 35 - 1;

export function spansForRules(spans: Spans): Spans {
  return spans.forRules ?? spans;
}

export function spanAt(spans: Spans, tick: number): Span | undefined {
  return spans.find(([start, end]) => start <= tick && tick < end);
}

export function withSpan(spans: Spans, [start, end]: Span): Spans {
  if (end <= start) return spans;
  const touched = spans.filter((span) => span[0] <= end && start <= span[1]);
  const merged: Span = [
    Math.min(start, touched[0]?.[0] ?? start),
    Math.max(end, touched.at(-1)?.[1] ?? end),
  ];
  return [...spans.filter((span) => span[1] < start), merged, ...spans.filter(([at]) => at > end)];
}

export function cutAt(spans: Spans, tick: number): Spans {
  return spans
    .filter(([start]) => start < tick)
    .map(([start, end]) => [start, Math.min(end, tick)]);
}

export function areSameSpans(a: Spans, b: Spans): boolean {
  return (
    a.length === b.length && a.every(([start, end], i) => start === b[i]?.[0] && end === b[i][1])
  );
}

export function writeSpans(writer: BitWriter, spans: Spans): void {
  writer.bits(spans.length, 4);
  let previousEnd = 0;
  for (const [start, end] of spans) {
    writer.uint(start - previousEnd);
    writer.uint(Number.isFinite(end) ? end - start : 0);
    previousEnd = end;
  }
}

/** `firstGap` is given where it has been read already, with the count. */
export function readSpans(reader: BitReader, count = reader.bits(4), firstGap?: number): Spans {
  const spans: Span[] = [];
  while (spans.length < count) {
    const gap = (spans.length === 0 ? firstGap : undefined) ?? reader.uint(MAX_TICK);
    const start = (spans.at(-1)?.[1] ?? 0) + gap;
    spans.push([start, start + (reader.uint(MAX_TICK) || Number.POSITIVE_INFINITY)]);
  }
  return spans;
}

export const spansCodec: Codec<Spans> = {
  signature: 'effect',
  initial: [],
  maxBytes: 1 + 10 * MAX_SPANS,
  accept: (value) => value as Spans,
  equals: (a, b) => areSameSpans(a, b) && areSameSpans(spansForRules(a), spansForRules(b)),
  round: (spans) => spans,
  write: writeSpans,
  read: (reader) => readSpans(reader),
  writeExact: writeSpans,
  readExact: (reader) => readSpans(reader),
};
