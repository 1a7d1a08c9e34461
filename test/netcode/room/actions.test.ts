import { expect, test } from 'vitest';
import { definition, rules, SEEDS, start } from '../field-game.js';

/** Narrower than a target moves in two ticks, so only a true rewind hits. */
const TARGET_RADIUS = 0.1;

/** Ann stands at the origin. Bob, or a drone, crosses in front of her, 10 m away. */
function range(type, options) {
  const shots = [];
  const game = definition.rules({
    ...rules,
    onTick(room, { dt }) {
      for (const drone of room.all('drone')) drone.position.y += 5 * dt;
    },
    actions: {
      shoot(room, shooter, { aim }, { seen, rewindMs }) {
        const [{ id, position }] = seen.all(type);
        const [x, y] = [position.x - shooter.position.x, position.y - shooter.position.y];
        const missBy = Math.abs(y * Math.cos(aim) - x * Math.sin(aim));
        shots.push({ missBy, rewindMs });
        if (missBy < TARGET_RADIUS && type === 'walker') room.get('walker', id).health -= 1;
      },
    },
  });
  const match = start({ game, ...options });
  const { sim, ann } = match;
  const bob = sim.join({ network: { rttMs: 60, loss: 0, jitterMs: 0 } });
  const target = type === 'drone' ? sim.room.spawn('drone') : sim.avatarOf(bob);
  sim.room.teleport(target, { position: { x: 10, y: -20 } });
  bob.hold({ move: { x: 0, y: 1 } });
  sim.run(3000);
  const shoot = () => {
    const { position } = ann.draw().get(type, target.id);
    ann.hold({ aim: Math.atan2(position.y, position.x) });
    ann.press('fire');
  };
  return { ...match, bob, target, shots, shoot };
}

test.each([
  ['walker', 20],
  ['walker', 120],
  ['drone', 120],
])('a shot at a moving %s, as drawn, hits at a round trip of %i ms', (type, rttMs) => {
  for (const seed of SEEDS) {
    const { sim, bob, shots, shoot } = range(type, { seed, rttMs, jitterMs: 5 });
    for (let i = 0; i < 10; i++) {
      shoot();
      sim.run(211);
    }
    sim.run(500);
    expect(shots.length).toBe(10);
    expect(Math.max(...shots.map(({ missBy }) => missBy))).toBeLessThan(0.03);
    if (type === 'walker') expect(bob.me.health).toBe(90);
    expect(bob.corrections).toEqual([]);
  }
});

test('a rewind past the cap is clamped', () => {
  const { sim, shots, shoot } = range('walker', { rttMs: 400 });
  shoot();
  sim.run(1000);
  expect(shots[0].rewindMs).toBe(250);
  expect(shots[0].missBy).toBeGreaterThan(0.5);
});

test('an avatar that is waiting for its inputs can still be hit', () => {
  const { sim, bob, target, shoot } = range('walker', { rttMs: 60 });
  bob.link.stall(900);
  sim.run(400);
  shoot();
  sim.run(200);
  expect(sim.playerOf(bob).stats.lateMs).toBeGreaterThan(500);
  expect(target.health).toBe(99);
});

test('ammunition is predicted; the cue and the action each run once, whatever is replayed', () => {
  const { sim, ann, onServer, shots, shoot } = range('drone', { loss: 0.2 });
  let flashes = 0;
  ann.onAction('shoot', () => flashes++);
  for (let i = 1; i <= 20; i++) {
    onServer.position.x += 0.5;
    shoot();
    sim.run(20);
    expect([ann.me.ammo, flashes]).toEqual([200 - i, i]);
    sim.run(80);
  }
  sim.run(1000);
  expect(ann.corrections.length).toBeGreaterThan(10);
  expect([flashes, shots.length, onServer.ammo]).toEqual([20, 20, 180]);
});

test('move cannot write to anything but its own avatar', () => {
  let held;
  const attempts = {
    'post.x is read-only here': (world) => Object.assign(world.all('post')[0], { x: 1 }),
    'move cannot write post.x': () => Object.assign(held, { x: 1 }),
  };
  for (const [message, attempt] of Object.entries(attempts)) {
    const errors = [];
    const move = (_, { fire }, { world }) => fire && attempt(world);
    const game = definition.rules({ ...rules, move });
    const { sim, ann } = start({ game, onError: (error) => errors.push(error.message) });
    held = sim.room.spawn('post', { x: 7 });
    sim.run(500);
    ann.press('fire');
    sim.run(500);
    expect(errors.at(-1)).toContain(message);
  }
});

test('a target that keeps its inputs a little late is hit where it was drawn', () => {
  const { sim, bob, shots, shoot } = range('walker', { rttMs: 100 });
  // Its clock would soon make up for a longer way, so the way keeps getting longer.
  for (let i = 0; i < 120; i++) {
    bob.link.set({ rttMs: 220 + 1.5 * i });
    sim.run(1000 / 60);
    if (i > 30 && i % 10 === 0) {
      expect(sim.playerOf(bob).stats.lateMs).toBeGreaterThan(30);
      shoot();
    }
  }
  sim.run(500);
  expect(shots.length).toBe(8);
  expect(Math.max(...shots.map(({ missBy }) => missBy))).toBeLessThan(0.05);
});

test('presses made during an interruption are not fired after it', () => {
  const { sim, ann, shots, shoot } = range('drone', {});
  ann.link.blackout(5000);
  sim.run(2000);
  for (let i = 0; i < 5; i++) shoot();
  sim.run(5000);
  expect([shots.length, ann.me.ammo]).toEqual([0, 200]);
});
