/** An entity's whole life reaches those who see it, and nobody else. */
import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import { badNetwork } from './networks.js';

const count = t.int(0, 9999);
const fields = { x: t.float(), y: t.float(), hits: count, secret: count.ownerOnly() };
const TYPES = {
  dart: entity(fields),
  near: entity(fields, { relevancy: { radius: 500, hysteresis: 0 } }),
  spy: entity({ ...fields, isHidden: t.bool() }),
  slow: entity(fields, { updateRate: 1 }),
  large: entity({ ...fields, marks: t.list(count, 2000) }),
};

function start({ network = { rttMs: 60 }, seed = 1, onTick, ...settings } = {}) {
  const game = defineGame({
    ...settings,
    input: {},
    entities: { hero: entity(fields), ...TYPES },
    avatar: 'hero',
  }).rules({
    onJoin: (room, player) => room.spawn('hero', {}, { owner: player }),
    move() {},
    onTick,
    relevant: { spy: (spy) => !spy.isHidden },
  });
  const sim = simulate(game, { seed, network });
  const ann = sim.join();
  sim.run(2000);
  const told = [];
  for (const type of ['hero', ...Object.keys(TYPES)]) {
    if (type !== 'hero') ann.onAdd(type, (it) => told.push(['add', it]));
    ann.onRemove(type, (it) => told.push(['remove', it]));
  }
  return { sim, ann, room: sim.room, told };
}

test('over any network, each entity is added once and removed once, with its last values', () => {
  const life = fc.tuple(fc.constantFrom(...Object.keys(TYPES)), fc.nat(3), fc.nat(90));
  const lives = fc.array(life, { minLength: 20, maxLength: 30 });
  fc.assert(
    fc.property(fc.nat(), badNetwork(15, 120), lives, (seed, network, plan) => {
      const { sim, room, told } = start({ seed, network });
      const expected = new Map();
      for (const [index, [type, writes, pauseMs]] of plan.entries()) {
        const it = room.spawn(type, { secret: 7 });
        for (let write = 0; write < writes; write++) {
          sim.run(pauseMs);
          it.hits++;
          it.marks?.push(write);
        }
        it.x = index;
        room.despawn(it);
        sim.run(pauseMs);
        const marks = type === 'large' ? [0, 1, 2].slice(0, writes) : undefined;
        expected.set(it.id, ['add', 'remove', index, writes, undefined, marks]);
      }
      sim.run(2000);
      const heard = new Map();
      for (const [event, { id, x, hits, secret, marks }] of told) {
        const last = event === 'remove' ? [x, hits, secret, marks] : [];
        heard.set(id, [...(heard.get(id) ?? []), event, ...last]);
      }
      expect(heard).toEqual(expected);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test.each([
  ['dart', 30],
  ['dart', 10],
  ['near', 10],
  ['large', 10],
])('a %s is drawn from the muzzle to the wall at %i snapshots a second', (type, snapshotRate) => {
  const onTick = (room) => {
    for (const it of room.all(type)) {
      it.x += 10;
      if (it.x === 300) room.despawn(it);
    }
  };
  const { sim, ann, room } = start({ snapshotRate, onTick });
  room.spawn(type);
  const drawn = [];
  for (let frame = 0; frame < 400; frame++) {
    sim.run(4);
    for (const { x } of ann.draw().all(type)) drawn.push(x);
  }
  // It is at 10 when its first tick ends, and goes 2.4 in a frame.
  expect(drawn[0]).toBeLessThan(13);
  expect(drawn.at(-1)).toBeGreaterThan(297);
  expect(Math.max(...drawn.slice(1).map((x, i) => x - drawn[i]))).toBeLessThan(3);
});

test.each([
  ['near', { x: 900 }],
  ['spy', { x: 9, isHidden: true }],
])('a %s that leaves the view as it ends does not show how, or that it was there', (type, out) => {
  const { sim, room, told } = start();
  const seen = room.spawn(type, { x: 1 });
  sim.run(500);
  room.despawn(Object.assign(seen, out, { hits: 5 }));
  room.despawn(room.spawn(type, out));
  sim.run(500);
  expect(told.map(([event, { id, x, hits }]) => [event, id, x, hits])).toEqual([
    ['add', seen.id, 1, 0],
    ['remove', seen.id, 1, 0],
  ]);
});

test.each([
  ['near', { x: 900 }],
  ['spy', { x: 900, isHidden: true }],
])('a %s that begins out of view does not show where', (type, out) => {
  const { sim, ann, room } = start({ snapshotRate: 10 });
  const places = new Set();
  for (let phase = 0; phase < 6; phase++) {
    const it = room.spawn(type, out);
    sim.run(34);
    Object.assign(it, { x: 5 }, type === 'spy' && { isHidden: false });
    for (let frame = 0; frame < 121; frame++) {
      sim.run(4);
      for (const { x } of ann.draw().all(type)) places.add(x);
    }
  }
  expect([...places]).toEqual([5]);
});

test.each([false, true])('a player hears how their own avatar ended (respawned: %s)', (again) => {
  const { sim, ann, room, told } = start({ network: { rttMs: 100, loss: 0.2 } });
  const hero = sim.avatarOf(ann);
  room.despawn(Object.assign(hero, { hits: 3, secret: 4 }));
  if (again) room.spawn('hero', {}, { owner: sim.playerOf(ann) });
  sim.run(1000);
  expect(told).toEqual([['remove', { id: hero.id, x: 0, y: 0, hits: 3, secret: 4 }]]);
  expect(ann.hasAvatar).toBe(again);
});

test('a crowd that comes and goes in one tick is announced too', () => {
  const { sim, room, told } = start();
  for (let i = 0; i < 400; i++) room.despawn(room.spawn('dart', { hits: i }));
  sim.run(1000);
  const hits = told.filter(([event]) => event === 'remove').map(([, it]) => it.hits);
  expect(hits.sort((a, b) => a - b)).toEqual(Array.from({ length: 400 }, (_, i) => i));
});

test('a client owns its own brief entity while it is added', () => {
  const { sim, ann, room } = start();
  const owns = [];
  ann.onAdd('dart', (dart) => owns.push(ann.owns(dart)));
  for (const owner of [sim.playerOf(ann), undefined])
    room.despawn(room.spawn('dart', {}, { owner }));
  sim.run(300);
  expect(owns).toEqual([true, false]);
});

test.each([0, 50])(
  'what ends %i ms after a hand-over has its last values, however brief it was',
  (waitMs) => {
    const { sim, told } = start({ network: { rttMs: 100 } });
    const { id } = sim.room.spawn('dart');
    sim.run(500);
    sim.moveRoom();
    sim.run(waitMs);
    for (const dart of [sim.room.get('dart', id), sim.room.spawn('dart')]) {
      dart.hits = dart.id;
      sim.room.despawn(dart);
    }
    sim.run(2000);
    const ends = told.filter(([event]) => event === 'remove').map(([, dart]) => dart.hits);
    expect([told.length, ends.sort()]).toEqual([4, [id, id + 1]]);
  },
);
