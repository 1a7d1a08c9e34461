import fc from 'fast-check';
import { JobQueue, JobWorker, startWorker } from 'tautline/jobs';
import { afterEach, expect, test, vi } from 'vitest';
import { Random } from '../../../transport/random.js';

function virtual(options = {}) {
  const time = { now: 0 };
  const worker = new JobWorker({ clock: () => time.now, ...options });
  const log = [];
  const job = (name) => () => log.push(name);
  return { time, worker, log, job, a: new JobQueue(worker), b: new JobQueue(worker) };
}

afterEach(() => vi.useRealTimers());

test('the first pusher runs the queue, and a job pushed from a job runs after it', () => {
  const { a, log, job } = virtual();
  a.doAsync(() => {
    a.doAsync(job('second'));
    log.push('first');
  });
  expect(log).toEqual(['first', 'second']);
});

test('a pushOnly job, or one pushed while another queue runs, waits for the global queue', () => {
  const { worker, a, b, log, job } = virtual();
  a.doAsync(() => b.doAsync(job('b')));
  a.doAsync(job('a'), { pushOnly: true });
  expect(log).toEqual([]);
  worker.run();
  expect(log).toEqual(['b', 'a']);
  expect(worker.nextRunMs).toBe(Number.POSITIVE_INFINITY);
});

test('reserved jobs run by due time, then by order, never early, and not if cancelled', () => {
  const plan = fc.array(
    fc.record({
      dueMs: fc.oneof(
        fc.nat(50),
        fc.nat(50_000).map((tenths) => tenths / 10),
      ),
      cancelled: fc.boolean(),
    }),
    {
      size: 'large',
    },
  );
  fc.assert(
    fc.property(plan, fc.integer({ min: 7, max: 1500 }), (jobs, stepMs) => {
      const { time, worker, a, log } = virtual();
      for (const [index, { dueMs, cancelled }] of jobs.entries()) {
        const reservation = a.doTimer(dueMs, (now) => log.push([index, now]));
        if (cancelled) a.cancel(reservation);
      }
      for (; time.now < 6600; time.now += stepMs) worker.run();
      const expected = [...jobs.entries()]
        .filter(([, { cancelled }]) => !cancelled)
        .sort(([, first], [, second]) => first.dueMs - second.dueMs)
        .map(([index, { dueMs }]) => [index, Math.ceil(dueMs / stepMs) * stepMs]);
      expect(log).toEqual(expected);
    }),
    { seed: 1 },
  );
});

test.each([
  ['spread over a few milliseconds', (dice) => 5 * dice],
  ['crowded into a few nanoseconds', (dice) => 3 + dice / 1e5],
  ['due at a few moments', (dice) => 1500 * Math.floor(4 * dice) + 0.5],
  ['spread over minutes', (dice) => 200_000 * dice],
])('40,000 jobs keep their order and their queues, twice over: %s', (_, delayOf) => {
  const { time, worker, a, b, log, job } = virtual({ budgetMs: Number.POSITIVE_INFINITY });
  const random = new Random(1);
  for (let round = 0; round < 2; round++) {
    const jobs = Array.from({ length: 40_000 }, (_, index) => {
      const [queue, dueMs] = [index % 5 ? a : b, time.now + delayOf(random.next())];
      return { index, queue, dueMs, id: queue.doAt(dueMs, job(index)), isKept: random.chance(0.6) };
    });
    for (const { queue, id, isKept } of jobs) if (!isKept) queue.cancel(id);
    time.now += 200_000;
    worker.run();
    const kept = jobs.filter(({ isKept }) => isKept).sort((x, y) => x.dueMs - y.dueMs);
    const turns = kept[0].queue === a ? [a, b] : [b, a];
    const expected = turns.flatMap((queue) => kept.filter((it) => it.queue === queue));
    expect(log.splice(0).join()).toBe(expected.map(({ index }) => index).join());
    expect(worker.timer.size).toBe(0);
  }
});

test('a job can be cancelled by one that is due with it', () => {
  const { worker, a, log, job } = virtual();
  a.doTimer(0, () => a.cancel(doomed));
  const doomed = a.doTimer(0, job('doomed'));
  worker.run();
  expect(log).toEqual([]);
});

test('a queue with a long backlog yields to the others when the budget is spent', () => {
  const { time, worker, a, b, log, job } = virtual({ budgetMs: 4 });
  for (let i = 0; i < 100; i++) a.doAsync(() => log.push(time.now++), { pushOnly: true });
  b.doAsync(job('b'), { pushOnly: true });
  worker.run();
  worker.run();
  expect(log).toEqual([0, 'b', 1, 2, 3, 4, 5, 6, 7]);
});

test('a job that throws is reported, and the rest run', () => {
  const errors = [];
  const { worker, a, log, job } = virtual({ onError: (error) => errors.push(error.message) });
  a.doTimer(0, () => {
    throw new Error('oops');
  });
  a.doTimer(0, job('next'));
  worker.run();
  expect([errors, log]).toEqual([['oops'], ['next']]);
});

test('on the real clock, a worker sleeps until a job is due, and not at all when idle', () => {
  vi.useFakeTimers();
  const { worker, stop } = startWorker();
  const queue = new JobQueue(worker);
  const ranAt = [];
  const from = performance.now();
  expect(vi.getTimerCount()).toBe(0);
  for (const delayMs of [500, 20]) queue.doTimer(delayMs, (now) => ranAt.push(now - from));
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(1000);
  expect([ranAt, vi.getTimerCount()]).toEqual([[20, 500], 0]);

  queue.doTimer(10, () => ranAt.push('late'));
  stop();
  expect(vi.getTimerCount()).toBe(0);
});

test('a repeat does not drift, leaves out turns that were missed, and stops when cancelled', () => {
  const { time, worker, a, log } = virtual();
  const reservation = a.doEvery(10, (now) => log.push(now));
  for (time.now of [9, 13, 19, 20, 57, 60]) worker.run();
  expect(a.cancel(reservation)).toBe(true);
  time.now = 100;
  worker.run();
  expect([log, worker.timer.size]).toEqual([[13, 20, 57, 60], 0]);
});

test('a reservation that has run cannot cancel the job that took its place', () => {
  const { worker, a, log, job } = virtual();
  const spent = a.doTimer(0, job('first'));
  worker.run();
  a.doTimer(0, job('second'));
  expect(a.cancel(spent)).toBe(false);
  worker.run();
  expect(log).toEqual(['first', 'second']);
});

test('jobs reserved, cancelled and run in any mix keep their order', () => {
  const step = fc.tuple(fc.constantFrom('add', 'add', 'churn', 'cancel', 'run'), fc.nat(3000));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const { time, worker, a, log, job } = virtual();
      const expected = [];
      let waiting = [];
      for (const [index, [deed, amount]] of [...steps, ['run', 9000]].entries()) {
        if (deed === 'add')
          waiting.push({ index, due: time.now + amount, id: a.doTimer(amount, job(index)) });
        if (deed === 'churn')
          for (let i = 0; i < 2 * amount; i++) a.cancel(a.doTimer(i, job('never')));
        if (deed === 'cancel') for (const { id } of waiting.splice(amount % 5, 1)) a.cancel(id);
        if (deed !== 'run') continue;
        time.now += amount;
        worker.run();
        const due = waiting.filter((it) => it.due <= time.now).sort((x, y) => x.due - y.due);
        expected.push(...due.map((it) => it.index));
        waiting = waiting.filter((it) => it.due > time.now);
      }
      expect(log).toEqual(expected);
    }),
    { seed: 1, numRuns: 60 },
  );
});
