import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';

function start(move = () => {}) {
  const game = defineGame({
    input: { drop: t.press() },
    entities: {
      pawn: entity({
        trail: t.list(t.vec2({ precision: 1 }), 6),
        marks: t.list(t.float(), 4),
        bag: t.list(t.ref('gem'), 3),
      }),
      gem: entity({ worth: t.int(0, 9) }),
    },
    avatar: 'pawn',
  }).rules({ onJoin: (room, player) => room.spawn('pawn', {}, { owner: player }), move });
  const sim = simulate(game, { network: { rttMs: 20 } });
  const [ann, bob] = [sim.join(), sim.join()];
  sim.run(300);
  const onServer = sim.avatarOf(ann);
  return { sim, ann, onServer, seen: () => bob.get('pawn', onServer.id) };
}

test('a list of vectors, changed in place in any way, does what an array does, and replicates', () => {
  const edits = {
    push: (list, n) => list.length < 6 && list.push({ x: n, y: 0 }),
    unshift: (list, n) => list.length < 5 && list.unshift({ x: 0, y: n }, { x: 1, y: 1 }),
    pop: (list) => list.pop()?.x,
    splice: (list, n) => list.splice(n % 3, 1).length,
    sort: (list) => list.sort((a, b) => a.x - b.x) === list,
    reverse: (list) => list.reverse().length,
    cut: (list) => Object.assign(list, { length: Math.min(2, list.length) }).length,
    part: (list, n) => list.length > 0 && Object.assign(list[n % list.length], { y: n }).y,
    held(list, n) {
      const [first] = list;
      list.reverse();
      if (first) first.x = n;
    },
    swap(list) {
      if (list.length > 1) [list[0], list[1]] = [list[1], list[0]];
    },
  };
  const { sim, onServer, seen } = start();
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom(...Object.values(edits)), fc.nat(99))),
      (steps) => {
        const model = [];
        onServer.trail = [];
        for (const [edit, n] of steps) {
          expect(edit(onServer.trail, n)).toBe(edit(model, n));
          sim.run(60);
          expect(seen().trail).toEqual(model);
        }
      },
    ),
    { seed: 1 },
  );
});

test('a change that does not fit throws, and leaves the list as it was', () => {
  const { onServer } = start();
  onServer.marks.push(1, 2, 3);
  expect(() => onServer.marks.push(4, 5)).toThrow('pawn.marks: a length of 5 is over 4');
  expect(() => onServer.marks.fill(Number.NaN, 1)).toThrow(
    'pawn.marks[1]: NaN is not a finite number',
  );
  expect([...onServer.marks]).toEqual([1, 2, 3]);
});

test('a list of references has null where an entity has gone', () => {
  const { sim, onServer, seen } = start();
  const gems = [1, 2].map((worth) => sim.room.spawn('gem', { worth }));
  onServer.bag.push(...gems);
  sim.room.despawn(gems[0]);
  sim.run(100);
  expect([...onServer.bag]).toEqual([null, gems[1]]);
  expect(seen().bag).toEqual([null, { id: gems[1].id, worth: 2 }]);
});

test('a list that move changes is predicted', () => {
  const { sim, ann, onServer } = start((me, { drop }, { tick }) => {
    if (drop) me.marks = [...me.marks.slice(-3), tick / 7];
    if (drop) me.marks[0] += 1;
  });
  for (let i = 0; i < 9; i++) {
    ann.press('drop');
    sim.run(100);
  }
  expect([ann.me.marks, ann.corrections]).toEqual([[...onServer.marks], []]);
  expect(ann.me.marks.length).toBe(4);
});
