import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';

const SHAPES = {
  bead: { fields: { x: t.float({ precision: 0.5 }) }, make: ({ x }) => ({ x }) },
  coin: { fields: { x: t.float(), y: t.float() }, make: ({ x, y }) => ({ x, y }) },
  star: { fields: { position: t.vec3({ precision: 0.25 }) }, make: (position) => ({ position }) },
};

function define(rules) {
  const things = Object.entries(SHAPES).map(([name, { fields }]) => [name, entity(fields)]);
  return defineGame({
    input: { look: t.press() },
    entities: {
      hero: entity({ x: t.float() }),
      ghost: entity({ position: t.vec2().ownerOnly() }),
      idea: entity({}),
      ...Object.fromEntries(things),
    },
    avatar: 'hero',
    actions: { look: {} },
  }).rules({ onJoin: (room, owner) => room.spawn('hero', {}, { owner }), move() {}, ...rules });
}

const coordinate = fc.oneof(
  fc.integer({ min: -400, max: 400 }).map((n) => n / 7),
  fc.constantFrom(0, 2048, 1e9),
);
const point = fc.record({ x: coordinate, y: coordinate, z: coordinate });
const radius = fc.oneof(
  fc.nat(300).map((n) => n / 7),
  fc.constantFrom(0.01, 3000, Infinity),
);
const type = fc.constantFrom(...Object.keys(SHAPES));

test('on the room, in move, in an action, on a client and in a frame, it is what a look at all of them gives', () => {
  const change = fc.record({
    how: fc.constantFrom('spawn', 'spawn', 'move', 'move', 'teleport', 'despawn'),
    type,
    point,
    which: fc.nat(9),
  });
  const round = fc.record({
    changes: fc.array(change, { maxLength: 12, size: 'max' }),
    type,
    point,
    radius,
    waitMs: fc.constantFrom(20, 60, 200, 3500),
  });
  const counts = { asked: 0, found: 0 };
  fc.assert(
    fc.property(fc.array(round, { minLength: 4, maxLength: 8 }), (rounds) => {
      let query = rounds[0];
      const wrong = [];
      const compare = (where, world) => {
        const { type, point, radius } = query;
        const isNear = (it) => {
          const { x, y = point.y, z = point.z } = it.position ?? it;
          return (x - point.x) ** 2 + (y - point.y) ** 2 + (z - point.z) ** 2 <= radius ** 2;
        };
        const [got, wanted] = [world.near(type, point, radius), world.all(type).filter(isNear)].map(
          (all) => all.map(({ id }) => id).join(),
        );
        if (got !== wanted) wrong.push({ where, got, wanted });
        counts.asked++;
        if (wanted) counts.found++;
      };
      const game = define({
        move(_, { look }, { world, act }) {
          compare('move', world);
          if (look) act('look', {});
        },
        actions: { look: (_, __, ___, { seen }) => compare('action', seen) },
      });
      const sim = simulate(game, { network: { rttMs: 100 } });
      const ann = sim.join();
      sim.run(400);
      for (query of rounds) {
        for (const { how, type, point, which } of query.changes) {
          const [values, target] = [SHAPES[type].make(point), sim.room.all(type)[which % 3]];
          if (how === 'spawn') sim.room.spawn(type, values);
          else if (target && how === 'move') Object.assign(target, values);
          else if (target) sim.room[how](target, values);
          compare('room', sim.room);
        }
        ann.press('look');
        sim.run(query.waitMs);
        compare('client', ann);
        compare('frame', ann.draw());
      }
      expect(wrong).toEqual([]);
    }),
    { seed: 14, numRuns: 40 },
  );
  expect(counts.found).toBeGreaterThan(counts.asked / 10);
});

test("a client's own avatar is near, and one whose position is hidden is not", () => {
  const sim = simulate(define());
  const [ann, bob] = [sim.join(), sim.join()];
  const ghost = sim.room.spawn('ghost', {}, { owner: sim.playerOf(ann) });
  const counts = () => [ann, bob].map((it) => it.near('ghost', { x: 0, y: 0 }, 1).length);
  sim.run(300);
  expect([counts(), bob.near('hero', bob.me, 0).map(({ id }) => id)]).toEqual([
    [1, 0],
    [1, 2],
  ]);
  sim.room.setOwner(ghost, sim.playerOf(bob));
  sim.run(300);
  expect(counts()).toEqual([0, 1]);
});

test('a search that makes no sense says why', () => {
  const { room } = simulate(define());
  expect(() => room.near('idea', { x: 0 }, 1)).toThrow('idea has no position');
  expect(() => room.near('star', { x: 0, y: 0 }, 1)).toThrow('a finite x, y, z');
  expect(() => room.near('coin', { x: 0, y: 0 }, Number.NaN)).toThrow('a radius of 0 or more');
});
