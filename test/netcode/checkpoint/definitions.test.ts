/** A checkpoint is read by a later version of its game, which has only its stored description. */
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import { runAtOnce } from '../../../netcode/jobs/steps.js';
import { recordsOf } from '../../../netcode/migration/format/records.js';
import { Catalogue } from '../../../netcode/server/catalogue.js';

const FIELDS = {
  alive: [t.bool(), true],
  level: [t.int(-5, 500), -3],
  mana: [t.float({ min: -1, max: 9, precision: 0.5 }), 1 / 3],
  wealth: [t.float({ precision: 1e-7 }), 0.123456789],
  side: [t.enum(['red team', 'blue "team"']), 'blue "team"'],
  name: [t.text(9), 'Zoë 李'],
  at: [t.vec2(), { x: 1.5, y: -2 }],
  speed: [t.vec3({ min: -4, max: 4 }), { x: 1, y: 2, z: 3 }],
  facing: [t.angle({ precision: 0.05 }), 2],
  turn: [t.quat(), { x: 0, y: 1, z: 0, w: 0 }],
  target: [t.id(), 2 ** 40],
  path: [t.list(t.vec2({ min: 0, max: 9 }), 3), [{ x: 1, y: 2 }]],
  gear: [
    t.struct({ kind: t.enum(['a "b"']), at: t.vec2() }),
    { kind: 'a "b"', at: { x: 1, y: 2 } },
  ],
  kills: [t.map(t.text(4), t.list(t.int(0, 9), 2), 3), new Map([['rat', [1, 2]]])],
  marks: [t.list(t.enum(['a b', 'c']), 3), ['c', 'a b']],
};
const column = (index) =>
  Object.fromEntries(Object.entries(FIELDS).map(([name, it]) => [name, it[index]]));

const define = (fields, more = {}) =>
  defineGame({
    input: {
      walk: t.stick(),
      aim: t.angle(),
      look: t.quat(),
      jump: t.press(),
      run: t.float({ min: 0, max: 1 }),
    },
    entities: { hero: entity({ ...fields, pet: t.ref('cat'), stun: t.effect() }), cat: entity({}) },
    avatar: 'hero',
    jobs: { feed: { cats: t.list(t.ref('cat'), 2) } },
    ...more,
  }).rules({
    onJoin(room, owner) {
      const pet = room.spawn('cat');
      room.spawn('hero', { ...column(1), pet }, { owner }).stun.start(9000);
      room.schedule('feed', { cats: [pet] }, { inMs: 9000 });
    },
    move() {},
    jobs: { feed() {} },
  });

const old = define(column(0));
const [[key, description]] = Object.entries(new Catalogue([old]).descriptions);

function heroIn(next) {
  const sim = simulate(old, { network: { rttMs: 100 } });
  sim.join().hold({ walk: { x: 1, y: 0 }, aim: 1, run: 0.5 });
  sim.run(1000);
  const continuation = { record: { key }, records: recordsOf(sim.checkpoint()), description };
  const [, { entities }] = runAtOnce(new Catalogue([next]).open(continuation));
  const { type, values, lostFields } = entities.find((it) => it.type.name === 'hero');
  const shown = ({ index, bit }) => (lostFields & bit ? 'lost' : values[index]);
  return Object.fromEntries(type.fields.map((field) => [field.name, shown(field)]));
}

test('every type of field keeps its value, wherever it now stands, and a new field has its starting value', () => {
  const reversed = Object.fromEntries(Object.entries(column(0)).reverse());
  const hero = heroIn(
    define({ hat: t.int(2, 5), ...reversed, level: t.float() }, { tickRate: 30 }),
  );
  expect(hero).toMatchObject({ ...column(1), hat: 2, pet: 1 });
});

test('a value that no longer fits is lost, and so is a new field that may be an old one renamed', () => {
  const { wealth, ...rest } = column(0);
  const hero = heroIn(define({ ...rest, gold: wealth, level: t.int(0, 9), target: t.ref('cat') }));
  expect(hero).toMatchObject({ gold: 'lost', level: 'lost', target: 'lost', name: 'Zoë 李' });
});

test('another game is not taken for a later version', () => {
  const chess = defineGame({
    input: {},
    entities: { hero: entity({ rank: t.int(1, 8) }) },
    avatar: 'hero',
  });
  const [other, later] = [chess.rules({ onJoin() {}, move() {} }), old.with({ version: '2' })];
  expect(new Catalogue([other]).successorOf(description)).toBeUndefined();
  expect(new Catalogue([other, later]).successorOf(description)).toBe(later);
});

test('of games that are alike, each is succeeded by its own later version, or by none', () => {
  const both = (game, versions) => versions.map((version) => game.with({ version }));
  const later = define({ ...column(0), hat: t.bool() });
  const practice = Object.values(new Catalogue(both(old, ['ranked', 'practice'])).descriptions)[1];
  const successorAmong = (games) =>
    new Catalogue(games).successorOf(practice)?.schema.settings.version;
  expect(successorAmong(both(later, ['practice', 'ranked']))).toBe('practice');
  expect(successorAmong(both(later, ['ranked 2', 'practice 2']))).toBe('practice 2');
  expect(successorAmong(both(later, ['ranked']))).toBeUndefined();
  expect(successorAmong(both(old, ['other', 'ranked']))).toBeUndefined();
});
