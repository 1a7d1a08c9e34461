import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import { field } from '../field-game.js';

function watch(network) {
  const sim = simulate(field, { network });
  const ann = sim.join();
  const flights = [];
  ann.link.onSend = (flight) => flights.push(flight);
  ann.hold({ move: { x: 1, y: 0 } });
  return { sim, ann, flights };
}

test('onSend sees every packet, its size and its fate', () => {
  const { sim, ann, flights } = watch({ rttMs: 100, loss: 0.25 });
  sim.run(10_000);
  const up = flights.filter(({ direction }) => direction === 'up');
  expect(up.length).toBe(ann.stats.packetsSent);
  expect(up.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(ann.stats.bytesSent);
  const delays = flights.map(({ sentAtMs, arrivesAtMs }) => Math.round(arrivesAtMs - sentAtMs));
  expect(new Set(delays)).toEqual(new Set([50, Infinity]));
  expect(delays.filter((ms) => ms === Infinity).length / delays.length).toBeCloseTo(0.25, 1);
});

test('a flight that a stall holds is delivered when the stall ends', () => {
  const { sim, ann, flights } = watch({ rttMs: 100 });
  sim.run(1000);
  ann.link.stall(300);
  sim.run(200);
  const held = flights.filter(({ arrivesAtMs }) => arrivesAtMs > 1000 && arrivesAtMs < 1200);
  expect(new Set(held.map(({ deliveredAtMs }) => deliveredAtMs))).toEqual(new Set([undefined]));
  sim.run(200);
  expect(new Set(held.map(({ deliveredAtMs }) => deliveredAtMs))).toEqual(new Set([1300]));
});

test('onSend can delay or lose the packets of one direction', () => {
  const { sim, ann } = watch({ rttMs: 100 });
  const delayDown = (ms) => (flight) => {
    if (flight.direction === 'down') flight.arrivesAtMs += ms;
  };
  ann.link.onSend = delayDown(40);
  sim.run(3000);
  expect(ann.stats.rttMs).toBeCloseTo(140, -0.5);

  ann.link.onSend = delayDown(Infinity);
  sim.run(100);
  const heard = () => [ann.stats.packetsReceived, sim.playerOf(ann).stats.packetsReceived];
  const [byClient, byRoom] = heard();
  sim.run(500);
  expect(heard()[0]).toBe(byClient);
  expect(heard()[1]).toBeGreaterThan(byRoom);
});

test.each([-1, Number.NaN, undefined])('an arrival at %s is refused', (arrivesAtMs) => {
  const { sim, ann } = watch({});
  sim.run(1000);
  ann.link.onSend = (flight) => {
    if (flight.direction === 'up') flight.arrivesAtMs = arrivesAtMs;
  };
  expect(() => sim.run(1000)).toThrow(/onSend set arrivesAtMs/);
});
