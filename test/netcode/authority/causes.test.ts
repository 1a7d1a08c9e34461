import { expect, test } from 'vitest';
import { causes, definition, rules, SEEDS, start } from '../field-game.js';

function expectCauses(expected, disturb, options = {}) {
  for (const seed of SEEDS) {
    const match = start({ seed, ...options });
    match.play(1000, { eastward: true });
    disturb(match);
    match.play(2000, { eastward: true });
    match.rest();
    expect(causes(match.ann)).toEqual(expected);
    expect(match.ann.me).toEqual(JSON.parse(JSON.stringify(match.onServer)));
  }
}

test.each([0, 0.2])('a knockback is one server-write, at a loss of %f', (loss) => {
  expectCauses(['server-write'], ({ onServer }) => (onServer.position.x -= 3), { loss });
});

test('a correction holds the tick, the field and both values', () => {
  const { sim, ann, onServer } = start();
  const heard = [];
  ann.on('correction', (correction) => heard.push(correction));
  const { tick } = sim.room;
  onServer.position.y = 3;
  sim.run(500);
  expect(heard).toEqual([
    {
      cause: 'server-write',
      tick: tick + 2 - (tick % 2),
      field: 'position',
      predicted: { x: 0, y: 0 },
      actual: { x: 0, y: 3 },
      distance: 3,
    },
  ]);
});

test('a write to a field that move only reads is a server-write too', () => {
  expectCauses(['server-write'], ({ onServer }) => (onServer.speed = 2));
});

test('news that move does not compute is no correction', () => {
  expectCauses([], ({ onServer }) => (onServer.health -= 30), { loss: 0.2 });
});

test('an obstacle that appears is world-changed', () => {
  expectCauses(['world-changed'], ({ sim, onServer }) =>
    sim.room.spawn('post', { x: onServer.position.x + 0.3 }),
  );
});

test.each([
  ['moves', (_, post) => Object.assign(post, { x: -50 })],
  ['goes', (room, post) => room.despawn(post)],
])('an obstacle that %s is world-changed', (_, change) => {
  expectCauses(['world-changed'], ({ sim, onServer, play }) => {
    const post = sim.room.spawn('post', { x: onServer.position.x + 3 });
    play(2500, { eastward: true });
    change(sim.room, post);
  });
});

test('Math.random in move is divergence', () => {
  const move = (me, input, context) => {
    rules.move(me, input, context);
    me.position.x += Math.random() * 0.1;
  };
  for (const seed of SEEDS) {
    const { ann, play } = start({ seed, game: definition.rules({ ...rules, move }) });
    play(2000);
    expect(new Set(causes(ann))).toEqual(new Set(['divergence']));
  }
});

test('a difference within the tolerance is acked, and the room keeps its own value', () => {
  const { sim, ann, onServer } = start();
  onServer.position.x += 0.004;
  sim.run(1000);
  expect(ann.corrections).toEqual([]);
  expect(onServer.position.x).toBe(0.004);
  expect(sim.room.tick - ann.stats.judgedTick).toBeLessThan(10);
});

test('only the newest few hundred corrections are kept', () => {
  const { sim, ann, onServer } = start();
  for (let i = 0; i < 400; i++) {
    onServer.position.x += 1;
    sim.run(100);
  }
  expect([ann.stats.corrections, ann.corrections.length]).toEqual([400, 256]);
});

test('move is told when it is replaying', () => {
  const runs = [];
  const move = (me, input, context) => {
    if (context.replaying) runs.push(context.tick);
    rules.move(me, input, context);
  };
  const { ann, onServer, play } = start({ game: definition.rules({ ...rules, move }) });
  play(500);
  expect(runs).toEqual([]);
  onServer.position.x += 1;
  play(500);
  const { tick } = ann.corrections[0];
  // A round trip and the slack: about 116 ms of ticks.
  expect([6, 7, 8]).toContain(runs.length);
  expect(runs).toEqual(runs.map((_, i) => tick + 1 + i));
});
