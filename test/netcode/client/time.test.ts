import { describe, expect, test } from 'vitest';
import { definition, distance, field, rules, SEEDS, SPEED, start } from '../field-game.js';

function expectUneventful({ ann, onServer, player, rest, wake }) {
  ann.link.set({ loss: 0, jitterMs: 0 });
  rest();
  expect(ann.corrections).toEqual([]);
  expect(ann.me.position).toEqual({ ...onServer.position });
  wake();
  expect(player.stats).toMatchObject({ lateMs: 0, guessedTicks: 0, packetsMalformed: 0 });
  expect(player.stats.queuedInputs).toBeLessThanOrEqual(8);
  expect(ann.stats.packetsMalformed).toBe(0);
}

test.each([10, 20, 30, 64, 128])('a tick rate of %i Hz is uneventful', (tickRate) => {
  for (const seed of SEEDS.slice(0, 4)) {
    const match = start({ seed, game: field.with({ tickRate }), loss: 0.1, jitterMs: 10 });
    match.play(5000);
    match.onServer.haste.start(1000, { inMs: 600 });
    match.play(1000);
    match.ann.link.stall(800);
    match.play(5000);
    expectUneventful(match);
  }
});

test.each([10, 20, 128])('at %i Hz a stun comes with enough notice', (tickRate) => {
  for (const seed of SEEDS) {
    const match = start({ seed, game: field.with({ tickRate }) });
    match.play(500);
    match.onServer.stun.start(500);
    match.play(1500);
    expectUneventful(match);
  }
});

test.each([0.98, 0.999, 1.001, 1.02])('a clock that runs at %f is uneventful', (clockRate) => {
  const match = start({ join: { clockRate }, jitterMs: 5 });
  match.play(30_000);
  let lateFrames = 0;
  match.play(30_000, { onFrame: () => (lateFrames += match.player.stats.lateMs > 0) });
  expect(lateFrames).toBeLessThan(18);
  expectUneventful(match);
});

test('forty minutes of play, past every 16-bit counter, is uneventful', () => {
  const match = start({ loss: 0.05, jitterMs: 10, join: { clockRate: 1.0002 } });
  match.play(40 * 60_000, { frameMs: 500 });
  expect(match.sim.room.tick).toBeGreaterThan(2 * 2 ** 16);
  expectUneventful(match);
});

describe('a frozen page', () => {
  test.each([100, 500, 900])('makes up %i ms with no correction', (ms) => {
    for (const seed of SEEDS) {
      const match = start({ seed });
      match.play(1000);
      match.ann.freeze(ms);
      match.sim.run(ms);
      match.play(2000);
      expectUneventful(match);
    }
  });

  test('is current within a second of a 20 s freeze', () => {
    const { sim, ann, player, wake } = start();
    const bob = sim.join();
    bob.hold({ move: { x: 1, y: 0 } });
    ann.freeze(20_000);
    sim.run(21_000);
    const { id, position } = sim.avatarOf(bob);
    expect(distance(ann.draw().get('walker', id).position, position)).toBeLessThan(0.4 * SPEED);
    wake();
    expect(player.stats.lateMs).toBe(0);
    expect(ann.corrections).toEqual([]);
  });

  test('that runs once a second for six minutes stays joined, and is current on return', () => {
    const { sim, ann, player, wake } = start();
    const bob = sim.join();
    bob.hold({ move: { x: 1, y: 0 } });
    for (let second = 0; second < 360; second++) {
      ann.freeze(999);
      sim.run(1000);
    }
    sim.run(1000);
    const { id, position } = sim.avatarOf(bob);
    expect(distance(ann.draw().get('walker', id).position, position)).toBeLessThan(0.4 * SPEED);
    wake();
    expect(player.stats.lateMs).toBe(0);
    expect(ann.corrections).toEqual([]);
  });
});

describe('inputs', () => {
  function ticksWith(name, act) {
    const ticks = new Set();
    const move = (_, input, { tick }) => input[name] && ticks.add(tick);
    const { sim, ann } = start({ game: definition.rules({ ...rules, move }), loss: 0.2 });
    act(ann, sim);
    sim.run(1000);
    return ticks.size;
  }

  test('a key that goes down and up between two ticks counts once', () => {
    expect(ticksWith('fire', (ann) => ann.press('fire'))).toBe(1);
    expect(
      ticksWith('crouch', (ann) => [ann.hold({ crouch: true }), ann.hold({ crouch: false })]),
    ).toBe(1);
  });

  test('two presses between two ticks count twice', () => {
    expect(ticksWith('fire', (ann) => [ann.press('fire'), ann.press('fire')])).toBe(2);
  });

  test('a diagonal is no faster than a straight line', () => {
    const { sim, ann, onServer } = start();
    ann.hold({ move: { x: 1, y: 1 } });
    sim.run(1000);
    const from = { ...onServer.position };
    sim.run(2000);
    expect(distance(onServer.position, from)).toBeCloseTo(2 * SPEED, 1);
  });

  test('a wrong input is refused by name, and changes nothing', () => {
    const { sim, ann } = start();
    expect(() => ann.hold({ move: { x: 1, y: 0 }, jump: true })).toThrow(
      'input has no field "jump"',
    );
    expect(() => ann.hold({ aim: Number.NaN })).toThrow('input.aim: NaN is not a finite number');
    expect(() => ann.hold({ fire: true })).toThrow('input.fire is a press');
    expect(() => ann.press('crouch')).toThrow('input.crouch is not a t.press()');
    sim.run(500);
    expect(ann.me.position).toEqual({ x: 0, y: 0 });
  });
});

test('a listener that throws is reported, and disturbs neither play nor other listeners', () => {
  const match = start();
  const seen = [];
  match.ann.on('error', (error) => seen.push(error.message));
  match.ann.onAction('shoot', () => {
    throw new Error('oops');
  });
  match.ann.onAction('shoot', () => seen.push('flash'));
  match.ann.press('fire');
  match.play(500);
  expect(seen).toEqual(['oops', 'flash']);
  expectUneventful(match);
});
