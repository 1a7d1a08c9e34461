import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simulate } from 'tautline/testing';
import { expect, onTestFinished, test } from 'vitest';
import { definition, field, rules, start } from '../field-game.js';

test('the same seed repeats a run to the byte, and another does not', () => {
  const run = (seed) => {
    const sim = simulate(field, { seed, network: { rttMs: 80, jitterMs: 20, loss: 0.2 } });
    const ann = sim.join();
    ann.hold({ move: { x: 1, y: 0 } });
    sim.run(5000);
    return [ann.stats, ann.draw().me, sim.room.random()];
  };
  expect(run(5)).toEqual(run(5));
  expect(run(5)).not.toEqual(run(6));
});

test('ticks keep to their deadlines', () => {
  const sim = simulate(field.with({ tickRate: 128 }));
  sim.run(600_001);
  expect([sim.now, sim.room.tick]).toEqual([600_001, 600 * 128]);
});

test('run throws what a rule throws', () => {
  const onTick = () => {
    throw new Error('oops');
  };
  expect(() => simulate(definition.rules({ ...rules, onTick })).run(100)).toThrow(
    /onTick threw.*oops/,
  );
});

test('a trace is replayed from a path', () => {
  const folder = mkdtempSync(join(tmpdir(), 'trace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const trace = join(folder, 'tunnel');
  const slots = Array.from({ length: 2000 }, (_, i) => 5 * (i + 1));
  writeFileSync(`${trace}.down`, slots.join('\n'));
  writeFileSync(
    `${trace}.up`,
    `\uFEFF${slots.filter((at) => at < 5000 || at > 5700).join('\r\n')}\r\n\r\n`,
  );

  const { sim, ann, player, play } = start({ join: { trace } });
  const lateAt = [];
  play(15_000, {
    onFrame: () => player.stats.lateMs > 500 && lateAt.push(Math.floor(sim.now / 1000)),
  });
  expect(new Set(lateAt)).toEqual(new Set([5, 15]));
  expect(ann.corrections).toEqual([]);
  expect(() => sim.join({ trace: join(folder, 'missing') })).toThrow(/missing\.up/);
});
