/** How the server's log and the page's console fold a problem that keeps happening. */
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { logSparingly } from '../../../netcode/client/log-sparingly.js';
import { sparing } from '../../../netcode/relay/log.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function serverLog() {
  const lines = [];
  const write = (fields) => lines.push(fields);
  return { lines, log: sparing({ info: write, warn: write, error: write }) };
}

test('a rule that throws on every tick gets ten lines, then one with a count every ten seconds', () => {
  const { lines, log } = serverLog();
  for (let tick = 1; tick <= 500; tick++) {
    log.error({ room: 'A', rule: 'onTick', tick }, `at tick ${tick}`);
    vi.advanceTimersByTime(50);
  }
  vi.advanceTimersByTime(20_000);
  expect(lines.slice(0, 10).map(({ tick }) => tick)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(lines.slice(10).map(({ tick, repeats }) => [tick, repeats])).toEqual([
    [200, 190],
    [400, 200],
    [500, 100],
  ]);
  expect(vi.getTimerCount()).toBe(0);

  log.error({ room: 'A', rule: 'onTick', tick: 900 }, 'again');
  expect(lines.at(-1)).toEqual({ room: 'A', rule: 'onTick', tick: 900 });
});

test("another room's or another rule's error is written at once", () => {
  const { lines, log } = serverLog();
  for (let i = 0; i < 100; i++) log.error({ room: 'A', rule: 'onTick' }, '');
  log.error({ room: 'B', rule: 'onTick' }, '');
  log.error({ room: 'A', rule: 'onLeave' }, '');
  expect(lines.slice(10)).toEqual([
    { room: 'B', rule: 'onTick' },
    { room: 'A', rule: 'onLeave' },
  ]);
});

test('a stranger gets no more lines by changing their address or their text', () => {
  const { lines, log } = serverLog();
  for (let i = 0; i < 1000; i++) {
    log.warn({ code: 'refused', address: `${i}`, reason: `${i}` }, 'A client was refused.');
    log.error({ err: new Error(`no user\n${i}`) }, 'A handshake failed.');
    log.error({ err: `no user ${i}` }, 'A handshake failed.');
  }
  log.flush();
  expect(lines.slice(30).map(({ repeats }) => repeats)).toEqual([990, 990, 990]);
});

test('past 10,000 kinds, the oldest has its count written and is forgotten', () => {
  const { lines, log } = serverLog();
  const fail = (room) => log.error({ room, rule: 'onTick' }, '');
  for (let i = 0; i < 15; i++) fail('oldest');
  for (let i = 0; i < 10_000; i++) fail(`${i}`);
  fail('oldest');
  expect(lines).toHaveLength(10 + 10_000 + 2);
  expect(lines.slice(-3).map(({ room, repeats }) => [room, repeats])).toEqual([
    ['oldest', 5],
    ['9999', undefined],
    ['oldest', undefined],
  ]);
});

test("a page's console folds in the same way, and shows a different error at once", () => {
  const shown = vi.spyOn(console, 'error').mockImplementation(() => {});
  const log = logSparingly();
  for (let tick = 1; tick <= 100; tick++) log(new Error(`tick ${tick}`));
  log(new Error('another'));
  vi.advanceTimersByTime(10_000);
  expect(shown.mock.calls.slice(9)).toEqual([
    [new Error('tick 10')],
    [new Error('another')],
    [new Error('tick 100'), '(90 times)'],
  ]);
});
