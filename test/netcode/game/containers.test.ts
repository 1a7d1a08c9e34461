import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';

const slot = t.struct({
  count: t.int(0, 9),
  at: t.vec2({ min: 0, max: 9 }),
  tags: t.list(t.int(0, 9), 2),
});

function open(fields, rules = {}, more = {}) {
  const errors = [];
  const game = defineGame({
    input: { use: t.press() },
    entities: { hero: entity(fields) },
    avatar: 'hero',
    ...more,
  }).rules({
    onJoin: (room, owner) => room.spawn('hero', {}, { owner }),
    move() {},
    ...rules,
  });
  const sim = simulate(game, {
    network: { rttMs: 40 },
    onError: ({ message }) => errors.push(message),
  });
  const [ann, bob] = [sim.join(), sim.join()];
  sim.run(500);
  return { sim, ann, bob, errors, hero: sim.avatarOf(ann) };
}

const plain = (value) => {
  if (value instanceof Map) return ['map', ...[...value].map(plain)];
  if (Array.isArray(value)) return value.map(plain);
  return typeof value === 'object' ? Object.entries(value).map(plain) : value;
};

test('any edits in place do what they do to plain objects, arrays and maps, and reach every client', () => {
  const digit = fc.nat(9);
  const key = fc.constantFrom('a', 'b', '__proto__');
  const fresh = (n) => ({ count: n, at: { x: n, y: 0 }, tags: [] });
  const place = fc.constantFrom(
    (it) => it.hand,
    (it) => it.bag[0],
    (it) => it.bag.at(-1),
    (it) => it.chest.get('a'),
    (it) => it.kept,
  );
  const edit = fc.oneof(
    fc.tuple(place, digit).map(
      ([of, n]) =>
        (it) =>
          of(it) && Object.assign(of(it), { count: n }),
    ),
    fc.tuple(place, digit).map(
      ([of, n]) =>
        (it) =>
          of(it) && Object.assign(of(it).at, { y: n }),
    ),
    fc.tuple(place, digit).map(
      ([of, n]) =>
        (it) =>
          of(it)?.tags.splice(1, 1, n),
    ),
    fc.tuple(place, digit).map(
      ([of, n]) =>
        (it) =>
          of(it) && Object.assign(of(it), { at: { x: 1, y: n } }),
    ),
    place.map((of) => (it) => Object.assign(it, { kept: of(it) })),
    digit.map((n) => (it) => it.bag.length < 3 && it.bag.unshift(fresh(n))),
    digit.map((n) => (it) => it.replaceHand(fresh(n))),
    fc.tuple(key, digit).map(
      ([name, n]) =>
        (it) =>
          it.chest.set(name, fresh(n)),
    ),
    key.map((name) => (it) => it.chest.delete(name)),
    fc.constantFrom(
      (it) => it.bag.reverse(),
      (it) => it.bag.pop(),
      (it) => it.chest.clear(),
    ),
  );
  const editing = (target) => ({
    get hand() {
      return target.hand;
    },
    bag: target.bag,
    chest: target.chest,
    replaceHand: (hand) => Object.assign(target, { hand }),
  });
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 25, size: 'max' }), (edits) => {
      const { sim, ann, bob, hero } = open({
        hand: slot,
        bag: t.list(slot, 3),
        chest: t.map(t.text(9), slot, 3),
      });
      const model = { hand: fresh(0), bag: [], chest: new Map() };
      const [real, expected] = [editing(hero), editing(model)];
      for (const change of edits) {
        change(real);
        change(expected);
        sim.run(10);
      }
      sim.run(300);
      const shown = ({ hand, bag, chest }) => plain([hand, bag, chest]);
      for (const seen of [hero, ann.me, bob.get('hero', hero.id)])
        expect(shown(seen)).toEqual(shown(model));
      expect(plain(real.kept)).toEqual(plain(expected.kept));
    }),
    { seed: 14, numRuns: 60 },
  );
});

test('move predicts changes to a map and a struct, with no correction', () => {
  const move = (me, { use }) => {
    if (!use) return;
    me.hand.count += 1;
    me.kills.set(me.hand.count % 2, (me.kills.get(me.hand.count % 2) ?? 0) + 1);
  };
  const { sim, ann, hero } = open(
    { hand: slot, kills: t.map(t.int(0, 1), t.int(0, 9), 2) },
    { move },
  );
  for (let presses = 0; presses < 3; presses++) ann.press('use');
  sim.run(500);
  expect([[...ann.me.kills], [...hero.kills], ann.corrections]).toEqual([
    ...Array(2).fill([
      [1, 2],
      [0, 1],
    ]),
    [],
  ]);
});

test('what does not fit throws, names its place, and changes nothing', () => {
  const { hero, ann } = open({ hand: slot, kills: t.map(t.text(3), t.int(0, 9), 1) });
  hero.kills.set('rat', 1);
  expect(() => hero.kills.set('bat', 1)).toThrow('hero.kills: a length of 2 is over 1.');
  expect(() => hero.kills.set('giant', 1)).toThrow("hero.kills's key: a length of 5");
  expect(() => Object.assign(hero.hand.at, { x: 10 })).toThrow(
    'hero.hand.at.x: 10 is outside 0..9. Widen the field, or make it .clamped().',
  );
  expect(() => Object.assign(hero, { hand: { count: 1 } })).toThrow('hero.hand.at: undefined');
  expect(() => Object.assign(hero.hand, { cuont: 1 })).toThrow(TypeError);
  expect([[...hero.kills], hero.hand.count]).toEqual([[['rat', 1]], 0]);
  expect(() => ann.me.kills.set('cat', 1)).toThrow('read-only');
  expect(() => ann.me.hand.tags.push(1)).toThrow(TypeError);
});

test('a clamped number stops at either end, alone, in a vector and in a list, and NaN is still an error', () => {
  const digit = t.int(0, 9).clamped();
  const { hero } = open({
    level: digit,
    at: t.vec2({ min: -1, max: 1 }).clamped(),
    rolls: t.list(digit, 2),
  });
  Object.assign(hero, { level: -3, at: { x: 5, y: 0.5 }, rolls: [12] });
  hero.at.y -= 7;
  expect([hero.level, { ...hero.at }, [...hero.rolls]]).toEqual([0, { x: 1, y: -1 }, [9]]);
  expect(() => Object.assign(hero.at, { x: Number.NaN })).toThrow('not a finite number');
});

describe('a field for the server only', () => {
  test('costs no client a byte, however often it changes, and survives a migration', () => {
    const received = (onTick) => {
      const { sim, ann, bob } = open(
        { luck: t.int(0, 999).serverOnly(), calm: t.effect().serverOnly() },
        { onTick },
      );
      sim.room.spawn('hero', { luck: 5 });
      sim.room.spawn('hero').luck = 0;
      sim.run(1000);
      expect([ann, bob].flatMap((it) => it.all('hero').map(({ luck }) => luck))).toEqual(
        Array(8).fill(undefined),
      );
      const bytes = [ann, bob].map(({ stats }) => stats.bytesReceived);
      sim.moveRoom();
      return [bytes, sim.room.all('hero')[2].luck];
    };
    const [still, changing] = [
      () => {},
      (room, { tick }) => {
        for (const hero of room.all('hero')) {
          hero.luck = tick;
          hero.calm.start(10);
        }
      },
    ].map(received);
    expect(changing[0]).toEqual(still[0]);
    expect([still[1], changing[1]]).toEqual([5, 90]);
  });

  test('is hidden from move on the room too, which cannot write it', () => {
    const read = new Set();
    const move = (me, { use }) => read.add(me.luck) && use && Object.assign(me, { luck: 1 });
    const { sim, ann, errors } = open({ luck: t.int(0, 9).serverOnly() }, { move });
    ann.press('use');
    sim.run(300);
    expect([[...read], errors.at(-1)]).toEqual([
      [undefined],
      expect.stringContaining('serverOnly, so move cannot'),
    ]);
  });
});

test.each([
  [() => t.int(0, 9).ownerOnly().skipOwner(), 'only one of'],
  [() => t.int(0, 9).serverOnly().ownerOnly(), 'only one of'],
  [() => t.text(9).clamped(), 'is for t.int'],
  [() => t.press().choice(), 'cannot be a .choice()'],
  [() => t.struct({ pet: t.ref('hero') }), 'cannot be references'],
  [() => t.struct({ pin: t.int(0, 9).ownerOnly() }), 'put the condition on the struct'],
  [() => t.map(t.float(), t.bool(), 2), 'its keys are'],
  [
    () => open({}, {}, { join: { all: t.list(t.struct({ of: t.map(t.id(), t.bool(), 2) }), 2) } }),
    'join.all cannot hold',
  ],
  [
    () => open({}, {}, { messages: { toClient: { hint: { pin: t.bool().serverOnly() } } } }),
    'hint.pin would be sent',
  ],
])('a definition that cannot work says why: %#', (define, message) => {
  expect(define).toThrow(message);
});

test('items that are held stay in a list through a swap, or when they are put back', () => {
  const { hero } = open({ bag: t.list(t.struct({ count: t.int(0, 99) }), 3) });
  hero.bag = [{ count: 1 }, { count: 2 }, { count: 3 }];
  const [first, second] = hero.bag;
  [hero.bag[0], hero.bag[1]] = [second, first];
  const third = hero.bag.pop();
  hero.bag.unshift(third);
  for (const item of [first, second, third]) item.count += 10;
  expect(hero.bag.map(({ count }) => count)).toEqual([13, 12, 11]);
});

test("structuredClone refuses a rule's map, as it does a list, and takes a copy of it", () => {
  const { hero } = open({ kills: t.map(t.text(4), t.int(0, 9), 2) });
  hero.kills.set('bob', 2);
  expect(() => structuredClone(hero.kills)).toThrow('could not be cloned');
  expect(structuredClone(new Map(hero.kills))).toEqual(new Map([['bob', 2]]));
});
