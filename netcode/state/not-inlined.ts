/**
 * The same function, behind a call that the engine does not see through. A setter that does its work
 * this way stays small, so all of a game's setters can be compiled into its loop, and the numbers that
 * they are given need no box. Otherwise the first of them uses up what V8 will inline.
 */
export function notInlined<A, B, C, Result>(
  work: (a: A, b: B, c?: C) => Result,
): (a: A, b: B, c?: C) => Result {
  const held: [typeof work] = [work];
  return (a, b, c) => held[0](a, b, c);
}
