import { parseTrace, SimulatedLink } from 'tautline/transport';
import { describe, expect, test } from 'vitest';
import { stamped, stampOf } from './pair.js';

/** Sends a packet each millisecond, and lists `[sentAt, arrivedAt]` in order of arrival. */
function arrivals(options, count, size = 4, prepare = () => {}) {
  let now = 0;
  const link = new SimulatedLink(() => now, options);
  const seen = [];
  link.server.onPacket = (bytes, at) => seen.push([stampOf(bytes), at]);
  prepare(link);
  for (; now < count + 2000; now++) {
    if (now < count) link.client.send(stamped(now, size));
    link.deliver();
  }
  return seen;
}

test('the same seed repeats a run, and another does not', () => {
  const run = (seed) => arrivals({ seed, rttMs: 50, jitterMs: 20, loss: 0.2 }, 200);
  expect(run(7)).toEqual(run(7));
  expect(run(7)).not.toEqual(run(8));
});

test('delay is half the round trip, give or take the jitter', () => {
  const delays = arrivals({ rttMs: 100, jitterMs: 20 }, 5000).map(([sent, at]) => at - sent);
  expect([Math.min(...delays), Math.max(...delays)]).toEqual([31, 70]);
});

test('loss, duplication and reordering happen at their rates', () => {
  expect(arrivals({ loss: 0.2 }, 20_000).length / 20_000).toBeCloseTo(0.8, 1.8);
  expect(arrivals({ duplication: 0.1 }, 20_000).length / 20_000).toBeCloseTo(1.1, 1.8);
  const held = arrivals({ reordering: 0.3 }, 20_000).filter(([sent, at]) => at > sent);
  expect(held.length / 20_000).toBeCloseTo(0.3, 1.8);
});

test('burst loss comes in runs of the given mean length', () => {
  const sent = arrivals({ burstLoss: 0.02, burstLength: 6 }, 50_000).map(([at]) => at);
  const runs = sent.map((at, i) => at - (sent[i - 1] ?? -1) - 1).filter((gap) => gap > 0);
  expect(runs.reduce((a, b) => a + b) / runs.length).toBeCloseTo(6, 0);
});

test('a bandwidth cap queues packets with their headers, and drops what waits too long', () => {
  const seen = arrivals({ bytesPerSecond: 10_000, queueMs: 25 }, 5, 7);
  expect(seen).toEqual([
    [0, 10],
    [1, 20],
    [2, 30],
  ]);
});

test('a stall holds packets and a blackout drops them', () => {
  expect(arrivals({}, 3, 4, (link) => link.stall(2)).flat()).toEqual([0, 2, 1, 2, 2, 2]);
  expect(arrivals({}, 3, 4, (link) => link.blackout(2)).flat()).toEqual([2, 2]);
});

test('a wrong condition is named', () => {
  expect(() => new SimulatedLink(() => 0, { loss: 20 })).toThrow(/loss is 20.*from 0 to 1/);
  expect(() => new SimulatedLink(() => 0, { rtt: 20 })).toThrow(/"rtt" is not .* rttMs/);
});

describe('a trace', () => {
  test('lets 1,500 bytes through at each of its times, in a loop', () => {
    const trace = { up: [10, 10, 50], down: [1] };
    const seen = arrivals({}, 8, 750 - 93, (link) => link.replay(trace));
    expect(seen.map(([, at]) => at)).toEqual([10, 10, 10, 10, 50, 50, 60, 60]);
  });

  test('reads the same however it was saved', () => {
    expect(parseTrace('\uFEFF0\r\n\r\n 48 \r\n57\r\n57', 'a.up')).toEqual([0, 48, 57, 57]);
  });

  test('names the line that is wrong', () => {
    expect(() => parseTrace('1\n2,5\n', 'a.up')).toThrow('a.up, line 2: "2,5" is not a whole');
    expect(() => parseTrace('5\n\n4\n', 'a.up')).toThrow('a.up, line 3: 4 is earlier');
    expect(() => parseTrace('\n', 'a.up')).toThrow('a.up: a trace needs');
  });
});
