/** Mahimahi's trace format: each line is a time in ms at which the link can carry 1,500 bytes. */
const SLOT_BYTES = 1500;

/** `name` is only for error messages. */
export function parseTrace(text: string, name: string): number[] {
  const times: number[] = [];
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    const word = line.trim();
    if (word === '') continue;
    const where = `${name}, line ${index + 1}`;
    if (!/^\d{1,12}$/.test(word)) {
      const shown = JSON.stringify(word.slice(0, 40));
      throw new SyntaxError(`${where}: ${shown} is not a whole number of milliseconds.`);
    }
    if (Number(word) < (times.at(-1) ?? 0)) {
      throw new SyntaxError(`${where}: ${word} is earlier than the line before it.`);
    }
    times.push(Number(word));
  }
  if (!times.at(-1)) throw new SyntaxError(`${name}: a trace needs a time later than 0.`);
  return times;
}

export class TraceSlots {
  private index = 0;
  private freeBytes = SLOT_BYTES;
  private readonly periodMs: number;

  constructor(
    private readonly times: readonly number[],
    private readonly startMs: number,
  ) {
    this.periodMs = times.at(-1) ?? 0;
    if (!(this.periodMs > 0)) throw new RangeError('A trace needs a time later than 0.');
  }

  /** When the last byte of a packet that is ready at `readyAtMs` leaves. */
  take(bytes: number, readyAtMs: number): number {
    for (; this.slotMs < readyAtMs; this.index++) this.freeBytes = SLOT_BYTES;
    for (; this.freeBytes < bytes; this.index++) this.freeBytes += SLOT_BYTES;
    this.freeBytes -= bytes;
    return this.slotMs;
  }

  private get slotMs(): number {
    const lap = Math.floor(this.index / this.times.length);
    const timeMs = this.times[this.index % this.times.length] as number;
    return this.startMs + lap * this.periodMs + timeMs;
  }
}
