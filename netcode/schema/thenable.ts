/** What a rule returns when it has not finished: a promise, or anything that `await` takes for one. */

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

/** The error for a rule that must answer at once. Its promise is ignored, however it settles. */
export function refusePromise(rule: string, result: PromiseLike<unknown>): TypeError {
  Promise.resolve(result).catch(() => {});
  return new TypeError(
    `${rule} returned a promise, but cannot be async. Load what it needs in another rule.`,
  );
}
