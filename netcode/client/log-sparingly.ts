import { RateLimit } from '../../transport/rate-limit.js';

const BURST = 10;

/** `console.error`, at most once a second after the first few: a faulty rule throws on every tick. */
export function logSparingly(): (problem: unknown) => void {
  const rate = new RateLimit(1, BURST);
  let leftOut = 0;
  return (problem) => {
    if (!rate.allows(performance.now())) {
      leftOut++;
      return;
    }
    console.error(problem);
    if (leftOut > 0) console.error(`(${leftOut} more were not shown.)`);
    leftOut = 0;
  };
}
