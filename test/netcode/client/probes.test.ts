import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import corridor from '../../examples/corridor.js';

function walking() {
  const sim = simulate(corridor, { network: { rttMs: 100 } });
  const ann = sim.join();
  ann.hold({ run: 1 });
  sim.run(1500);
  return { sim, ann };
}

test('the ghost is where the room had the avatar half a round trip ago', () => {
  const { sim, ann } = walking();
  const behind = sim.avatarOf(ann).x - ann.ghost.x;
  // At 5 m/s: 50 ms on the way, and up to one snapshot interval of waiting.
  expect(behind).toBeGreaterThan(0.16);
  expect(behind).toBeLessThan(0.43);
  expect(ann.me.x).toBeGreaterThan(sim.avatarOf(ann).x);
});

test('an interceptor that passes nothing cuts the link both ways, until it is removed', () => {
  const { sim, ann } = walking();
  ann.intercept(() => {});
  sim.run(100);
  const counts = () => [ann.stats.packetsReceived, sim.playerOf(ann).stats.packetsReceived];
  const before = counts();
  sim.run(500);
  expect(counts()).toEqual(before);
  ann.intercept(undefined);
  sim.run(500);
  for (const [i, count] of counts().entries()) expect(count).toBeGreaterThan(before[i] + 5);
});
