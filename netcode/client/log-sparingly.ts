/** Where a page's errors go when the game does not listen for them. */
import { placeOf, Repeats } from './repeats.js';

/** `console.error`, with repeats folded: a faulty rule throws on every tick. */
export function logSparingly(): (problem: unknown) => void {
  const folded = new Repeats();
  return (problem) =>
    // A page runs one room, so the rule is enough to tell a `RuleError` by.
    folded.add((problem as { rule?: string } | undefined)?.rule ?? placeOf(problem), (repeats) =>
      repeats ? console.error(problem, `(${repeats} times)`) : console.error(problem),
    );
}
