/** Folds a problem that keeps happening into one line with a count. Each kind is counted apart. */

const FOLD_MS = 10_000;
/** Enough for every player of a small room to fail in the same rule, each with a line. */
const SHOWN_SINGLY = 10;
const MAX_KINDS = 10_000;

/** Writes one line. A folded one stands for `repeats` occurrences, of which it shows the latest. */
type Write = (repeats?: number) => void;

type Run = [seen: number, held: number, latest: Write];

export class Repeats {
  readonly #runs = new Map<string, Run>();
  #isWaiting = false;

  add(kind: string, write: Write): void {
    const runs = this.#runs;
    const [seen, held] = runs.get(kind) ?? [0, 0];
    const isShown = seen < SHOWN_SINGLY;
    runs.set(kind, [seen + 1, isShown ? 0 : held + 1, write]);
    // A new kind is never held back, so the oldest makes way.
    if (runs.size > MAX_KINDS) this.end(runs.keys().next().value as string);
    this.#wait();
    if (isShown) write();
  }

  get kinds(): Iterable<string> {
    return this.#runs.keys();
  }

  /** Writes what is held of this kind, and forgets it. */
  end(kind: string): void {
    const [, held, latest] = this.#runs.get(kind) as Run;
    this.#runs.delete(kind);
    if (held) latest(held);
  }

  #wait(): void {
    if (this.#isWaiting) return;
    this.#isWaiting = true;
    // A browser's timer has no `unref`.
    setTimeout(() => {
      this.#isWaiting = false;
      for (const [kind, [seen, held, latest]] of [...this.#runs]) {
        this.end(kind);
        // One that is still repeating stays folded.
        if (!held) continue;
        this.#runs.set(kind, [seen, 0, latest]);
        this.#wait();
      }
    }, FOLD_MS).unref?.();
  }
}

/** Tells errors apart by where they were made, as a message may hold a tick or a stranger's text. */
export function placeOf(thrown: unknown): string {
  return thrown instanceof Error ? `${thrown.stack}`.replace(thrown.message, '') : typeof thrown;
}
