import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import arena from '../../demo/arena/game.js';

function start() {
  const sim = simulate(arena, { network: { rttMs: 60 } });
  const ann = sim.join();
  sim.run(2000);
  return { sim, ann };
}

test('a wall stops a player, even in a dash', () => {
  const { sim, ann } = start();
  ann.hold({ move: { x: 1, y: 0 } });
  for (let i = 0; i < 6; i++) {
    ann.press('dash');
    sim.run(700);
  }
  expect(ann.me.position).toEqual({ x: expect.closeTo(15 - 0.6, 6), y: 10 });
  expect(ann.corrections).toEqual([]);
});

test('upstream packets average at most 24 bytes, with keys changing twice a second', () => {
  const { sim, ann } = start();
  const before = ann.stats;
  for (let turn = 0; turn < 120; turn++) {
    ann.hold({
      move: { x: Math.round(Math.cos(turn * 2.4)), y: Math.round(Math.sin(turn * 2.4)) },
    });
    if (turn % 4 === 0) ann.press('dash');
    sim.run(500);
  }
  const packets = ann.stats.packetsSent - before.packetsSent;
  const bytes = ann.stats.bytesSent - before.bytesSent;
  expect(packets / 60).toBeCloseTo(60, 0);
  expect(bytes / packets).toBeLessThanOrEqual(24);
  expect(ann.corrections).toEqual([]);
});
