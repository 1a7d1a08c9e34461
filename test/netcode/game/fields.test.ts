import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';

const number = (limit) => fc.double({ min: -limit, max: limit, noNaN: true });
const vector = (axes, limit) =>
  fc.record(Object.fromEntries([...axes].map((axis) => [axis, number(limit)])), {
    noNullPrototype: true,
  });
const gap = (a, b) => Math.max(...Object.keys(a).map((axis) => Math.abs(a[axis] - b[axis])));
const exact = (a, b) => (a === b ? 0 : 1);
const length = (value) => Math.hypot(...Object.values(value));

/** Each: the field, its values, how far apart two are, and how far rounding may take one. */
const KINDS = {
  bool: [t.bool(), fc.boolean(), exact, 0],
  int: [t.int(-(2 ** 31), 2 ** 31 - 1), fc.integer(), exact, 0],
  id: [t.id(), fc.nat(2 ** 30), exact, 0],
  enum: [t.enum(['a', 'b', 'c']), fc.constantFrom('a', 'b', 'c'), exact, 0],
  text: [t.text(20), fc.string({ unit: 'binary', maxLength: 10 }), exact, 0],
  float: [t.float({ precision: 0.001 }), number(1e9), (a, b) => Math.abs(a - b), 0.000501],
  ranged: [
    t.float({ precision: 0.3, min: -1, max: 1 }),
    number(1),
    (a, b) => Math.abs(a - b),
    0.1501,
  ],
  vec2: [t.vec2(), vector('xy', 1e4), gap, 0.00501],
  vec3: [t.vec3({ min: -50, max: 50 }), vector('xyz', 50), gap, 0.00501],
  angle: [t.angle(), number(100), (a, b) => Math.abs(2 * Math.sin((a - b) / 2)), 0.0005],
  stick: [
    t.stick(),
    vector('xy', 3),
    (a, b) => gap({ x: a.x / Math.max(1, length(a)), y: a.y / Math.max(1, length(a)) }, b),
    0.006,
  ],
  list: [
    t.list(t.vec2(), 4),
    fc.array(vector('xy', 100), { maxLength: 4 }),
    (a, b) => (a.length === b.length ? Math.max(0, ...a.map((item, i) => gap(item, b[i]))) : 1),
    0.00501,
  ],
  quat: [
    t.quat(),
    vector('xyzw', 1).filter((value) => length(value) > 0.1),
    (a, b) =>
      2 *
      Math.acos(Math.min(1, Math.abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w) / length(a))),
    0.002,
  ],
};

function gameOf(fields, { input = {}, move = () => {} } = {}) {
  return defineGame({ input, entities: { thing: entity(fields) }, avatar: 'thing' }).rules({
    onJoin: (room, player) => room.spawn('thing', {}, { owner: player }),
    move,
  });
}

function start(game) {
  const sim = simulate(game);
  const [ann, bob] = [sim.join(), sim.join()];
  sim.run(300);
  return { sim, ann, bob, onServer: sim.avatarOf(ann) };
}

const plain = (value) => JSON.parse(JSON.stringify(value));

describe.each(Object.entries(KINDS))('a %s', (_, [field, values, distance, rounding]) => {
  test('reaches its owner exactly, and others within its precision', () => {
    const { sim, ann, bob, onServer } = start(gameOf({ value: field }));
    fc.assert(
      fc.property(values, (value) => {
        onServer.value = value;
        sim.run(50);
        expect(ann.me.value).toEqual(plain(onServer.value));
        expect(distance(value, bob.get('thing', onServer.id).value)).toBeLessThanOrEqual(rounding);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('is the same input to the last bit on both sides', () => {
    const move = (me, input) => Object.assign(me, input);
    const { sim, ann, onServer } = start(
      gameOf({ value: field }, { input: { value: field }, move }),
    );
    fc.assert(
      fc.property(values, (value) => {
        ann.hold({ value });
        sim.run(100);
        expect(ann.me.value).toEqual(plain(onServer.value));
        expect(distance(value, ann.me.value)).toBeLessThanOrEqual(rounding);
      }),
      { seed: 1, numRuns: 100 },
    );
    expect(ann.corrections).toEqual([]);
  });
});

test('a quaternion is drawn the short way round, whatever its sign', () => {
  const { sim, bob, onServer } = start(gameOf({ turn: t.quat() }));
  for (let tick = 1; tick <= 240; tick++) {
    const sign = tick % 4 < 2 ? 1 : -1;
    onServer.turn = { x: 0, y: sign * Math.sin(tick / 100), z: 0, w: sign * Math.cos(tick / 100) };
    sim.run(1000 / 60);
    const { y, w } = bob.draw().get('thing', onServer.id).turn;
    const lagTicks = 100 * Math.asin(Math.abs(y * Math.cos(tick / 100) - w * Math.sin(tick / 100)));
    expect(lagTicks).toBeLessThan(4);
  }
});

test('a value that does not fit throws at the assignment, names the field, and changes nothing', () => {
  const { onServer } = start(
    gameOf({
      health: t.int(0, 255),
      place: t.vec2({ min: 0, max: 10 }),
      name: t.text(3),
      team: t.enum(['red', 'blue']),
      target: t.ref('thing'),
      targetId: t.id(),
      born: t.float().initialOnly(),
      stun: t.effect(),
    }),
  );
  const before = JSON.stringify(onServer);
  for (const [changes, message] of [
    [
      { health: 300 },
      'thing.health: 300 is outside 0..255. Widen the field, or make it .clamped().',
    ],
    [{ health: 1.5 }, 'thing.health: 1.5 is not a whole number'],
    [{ place: { x: 1, y: Number.NaN } }, 'thing.place.y: NaN is not a finite number'],
    [{ place: null }, 'thing.place: null is not an object with x, y'],
    [{ name: 'long' }, 'thing.name: a length of 4 is over 3'],
    [{ team: 'green' }, 'thing.team: "green" is not one of red, blue'],
    [{ target: { id: 1 } }, 'thing.target: this object is not a thing or null'],
    [{ targetId: { id: 1 } }, 'thing.targetId: this object is not an id, such as entity.id'],
    [{ targetId: -1 }, 'thing.targetId: -1 is not an id'],
    [{ born: 1 }, 'thing.born is initialOnly'],
    [{ stun: true }, 'thing.stun is an effect'],
    [{ helth: 1 }, 'helth'],
  ]) {
    expect(() => Object.assign(onServer, changes)).toThrow(message);
  }
  expect(() => Object.assign(onServer.place, { x: 11 })).toThrow(
    'thing.place.x: 11 is outside 0..10',
  );
  expect(JSON.stringify(onServer)).toBe(before);
});

test('a vector that was replaced keeps its value, as a plain object would', () => {
  const { onServer } = start(gameOf({ place: t.vec2() }));
  const before = onServer.place;
  onServer.place = { x: 1, y: 2 };
  before.y = 9;
  expect([{ ...before }, { ...onServer.place }]).toEqual([
    { x: 0, y: 9 },
    { x: 1, y: 2 },
  ]);
});

test.each([
  [() => t.int(5, 1), 'the lower first'],
  [() => t.float({ precision: 0.1, tolerance: 0.01 }), 'below the precision'],
  [() => gameOf({ id: t.bool() }), 'thing.id: every entity has an id'],
  [() => gameOf({ x: t.float }), 'is not a field type'],
  [() => gameOf({ jump: t.press() }), 'thing.jump cannot be a t.press()'],
  [
    () => gameOf({ other: t.ref('ghost') }),
    '"ghost" is not an entity type of this game. It has: thing.',
  ],
  [() => gameOf({}, { input: { at: t.ref('thing') } }), "Send the entity's id in a t.id()."],
  [() => gameOf({ story: t.text(22_000) }), 'can take 66003 bytes'],
  [() => gameOf({}).with({ tickRate: 0 }), 'tickRate is 0. Give a number from 1 to 240.'],
  [() => gameOf({}).with({ tickrate: 30 }), '"tickrate" is not a setting'],
  [() => simulate(defineGame({})), 'This is not a game'],
])('a faulty definition is refused: %#', (define, message) => {
  expect(define).toThrow(message);
});

test('the hash changes with anything that changes the bytes, and with nothing else', () => {
  const hashOf = (field, settings = {}) => gameOf({ x: field }).with(settings).schema.hash;
  const hashes = [
    hashOf(t.float()),
    hashOf(t.float({ precision: 0.1 })),
    hashOf(t.float().ownerOnly()),
    hashOf(t.int(0, 1)),
    hashOf(t.float(), { tickRate: 30 }),
    hashOf(t.float(), { version: '2' }),
  ];
  expect(new Set(hashes).size).toBe(hashes.length);
  expect(hashOf(t.float(), { smoothingMs: 'snap', maxPlayers: 2 })).toBe(hashes[0]);
});
