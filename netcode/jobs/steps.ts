/** Long work is a generator that yields between short steps, so that other queues get their turns. */
import type { JobQueue } from './job-queue.js';

/** About a millisecond's work, where an item takes a microsecond or two. */
const ITEMS_PER_STEP = 500;

export type Steps<Result = void> = Generator<void, Result>;

export function* slicesOf<Item>(items: Iterable<Item>): Iterable<Item[]> {
  let slice: Item[] = [];
  for (const item of items) {
    if (slice.push(item) < ITEMS_PER_STEP) continue;
    yield slice;
    slice = [];
  }
  if (slice.length > 0) yield slice;
}

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export function runAsJobs<Result>(steps: Steps<Result>, queue: JobQueue): Promise<Result> {
  return new Promise((resolve, reject) => {
    const job = (): void => {
      try {
        const step = steps.next();
        if (step.done) resolve(step.value);
        else queue.doAsync(job);
      } catch (error) {
        reject(error);
      }
    };
    queue.doAsync(job);
  });
}

export function sleep(queue: JobQueue, delayMs: number): Promise<void> {
  return new Promise((resolve) => queue.doTimer(delayMs, () => resolve()));
}
