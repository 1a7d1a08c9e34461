import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';

const game = defineGame({
  input: { run: t.int(-1, 1) },
  entities: {
    hero: entity({ x: t.float() }),
    card: entity({
      face: t.int(0, 51),
      note: t.int(0, 9).ownerOnly(),
      under: t.ref('boss'),
      guards: t.list(t.ref('boss'), 3),
      glow: t.effect(),
    }),
    boss: entity({ x: t.float() }, { relevancy: { radius: 10 } }),
  },
  avatar: 'hero',
  messages: { toClient: { line: { n: t.int(0, 9999) }, wipe: {}, noise: {} } },
}).rules({
  onJoin: (room, player) => room.spawn('hero', {}, { owner: player }),
  move(me, { run }, { dt }) {
    me.x += 5 * run * dt;
  },
});

function seated(faces = [], options = {}) {
  const errors = [];
  const sim = simulate(game, {
    network: { rttMs: 60 },
    onError: (it) => errors.push(it.message),
    ...options,
  });
  const ann = sim.join();
  const deal = (...more) => {
    const cards = more.map((face) => sim.room.spawn('card', { face }));
    sim.run(300);
    return cards;
  };
  return { sim, ann, errors, deal, cards: deal(...faces) };
}

test('listeners alone keep what polling shows, and are told each change once', () => {
  const action = fc.tuple(
    fc.constantFrom('card', 'boss', 'despawn', 'refer', 'hide', 'give', 'glow', 'face', 'migrate'),
    fc.nat(),
    fc.nat(),
    fc.constantFrom(0, 20, 150),
  );
  let changes = 0;
  fc.assert(
    fc.property(
      fc.array(action, { minLength: 20, maxLength: 50 }),
      fc.nat(),
      fc.nat(19),
      (actions, seed, listenAt) => {
        const { sim, ann, errors } = seated([1], { seed, network: { rttMs: 60, loss: 0.1 } });
        const shown = ({ id, face, note, under, guards, glow }) => ({
          fields: { face, note, under: under?.id, guards: guards.map((it) => it?.id) },
          glows: glow.active,
          isOwned: ann.owns({ id }),
        });
        const kept = new Map();
        const listen = () => {
          ann.onAdd('card', (card) => {
            expect(kept.has(card.id)).toBe(false);
            kept.set(card.id, shown(card));
          });
          ann.onChange('card', (card, fields) => {
            const [before, after] = [kept.get(card.id), shown(card)];
            const differing = Object.keys(after.fields).filter(
              (name) => !isDeepStrictEqual(before.fields[name], after.fields[name]),
            );
            expect(fields.filter((name) => name !== 'glow')).toEqual(differing);
            expect(fields.length > 0 || before.isOwned !== after.isOwned).toBe(true);
            kept.set(card.id, after);
            changes++;
          });
          ann.onRemove('card', ({ id }) => expect(kept.delete(id)).toBe(true));
        };

        for (const [index, [what, a, b, runMs]] of actions.entries()) {
          const { room } = sim;
          const pick = (type, n) => room.all(type)[n % room.all(type).length];
          const [card, boss] = [pick('card', a), pick('boss', b)];
          if (index === listenAt) listen();
          if (what === 'card' || what === 'boss') room.spawn(what);
          else if (what === 'migrate') sim.moveRoom();
          else if (what === 'despawn' && (a % 2 ? card : boss)) room.despawn(a % 2 ? card : boss);
          else if (what === 'hide' && boss) room.teleport(boss, { x: 99 - boss.x });
          else if (what === 'refer' && card && boss)
            Object.assign(card, { under: boss, guards: [null, boss] });
          else if (what === 'give' && card)
            room.setOwner(card, b % 2 ? room.players[0] : undefined);
          else if (what === 'glow') card?.glow.start(100);
          else if (card) Object.assign(card, { face: b % 52, note: b % 10 });
          sim.run(runMs);
          if (index < listenAt) continue;
          ann.draw();
          expect(kept).toEqual(new Map(ann.all('card').map((it) => [it.id, shown(it)])));
        }
        expect(errors).toEqual([]);
      },
    ),
    { seed: 12, numRuns: 120 },
  );
  expect(changes).toBeGreaterThan(200);
});

test('a change of owner alone is told, with no field', () => {
  const { sim, ann } = seated();
  const boss = sim.room.spawn('boss');
  sim.run(300);
  const told = [];
  ann.onChange('boss', (it, fields) => told.push([ann.owns(it), fields]));
  sim.room.setOwner(boss, sim.playerOf(ann));
  sim.run(300);
  expect(told).toEqual([[true, []]]);
});

describe('an onAdd listener', () => {
  test.each(['hero', 'card'])(
    'that is added inside one for a %s hears of each entity once',
    (outer) => {
      const { ann, deal } = seated([1]);
      const faces = [];
      const stop = ann.onAdd(outer, () => {
        stop();
        ann.onAdd('card', ({ face }) => faces.push(face));
      });
      deal(2, 3);
      expect(faces).toEqual([1, 2, 3]);
    },
  );

  test('can stop itself at an entity that was there already, and is told before any frame', () => {
    const { ann, errors, deal } = seated([1, 2]);
    const faces = [];
    const stop = ann.onAdd('card', ({ face }) => faces.push(face) && stop());
    ann.draw();
    expect(faces).toEqual([1]);
    deal(3);
    expect([faces, errors]).toEqual([[1], []]);
  });

  test('that throws is reported, and goes on listening', () => {
    const { ann, errors, deal } = seated([1, 2]);
    const faces = [];
    ann.onAdd('card', ({ face }) => (face === 1 ? JSON.parse('{') : faces.push(face)));
    deal(3);
    expect([faces, errors.length]).toEqual([[2, 3], 1]);
  });
});

test('a function that is added twice is two listeners, and one that is stopped hears no more', () => {
  const { sim, ann, deal } = seated();
  const heard = [];
  const note = () => heard.push('twice');
  ann.onMessage('wipe', note)();
  ann.onMessage('wipe', () => stopLast());
  for (const _ of [1, 2]) ann.onMessage('wipe', note);
  const stopLast = ann.onMessage('wipe', () => heard.push('stopped'));
  sim.room.broadcast('wipe', {});
  deal();
  expect(heard).toEqual(['twice', 'twice']);
});

describe('messages that wait for a listener', () => {
  test('keep their order across names, and are not held up by a name that has none', async () => {
    const { sim, ann, deal } = seated();
    for (const name of ['noise', 'line', 'wipe', 'line']) sim.room.broadcast(name, { n: 0 });
    deal();
    const heard = [];
    for (const name of ['wipe', 'line']) ann.onMessage(name, () => heard.push(name));
    await Promise.resolve();
    expect(heard).toEqual(['line', 'wipe', 'line']);
  });

  test('wait on for the next, if the first stops itself', () => {
    const { sim, ann, deal } = seated();
    for (const n of [1, 2]) sim.room.broadcast('line', { n });
    deal();
    const heard = [];
    const stop = ann.onMessage('line', ({ n }) => heard.push(`first ${n}`) && stop());
    deal();
    ann.onMessage('line', ({ n }) => heard.push(`next ${n}`));
    deal();
    expect(heard).toEqual(['first 1', 'next 2']);
  });

  test('are reported once when there are too many, and the newest are kept', () => {
    const { sim, ann, errors } = seated();
    for (let n = 0; n < 1200; n++) sim.room.broadcast('line', { n });
    sim.run(2000);
    const heard = [];
    ann.onMessage('line', ({ n }) => heard.push(n));
    sim.run(20);
    expect([heard.length, heard[0], heard.at(-1)]).toEqual([1000, 200, 1199]);
    expect(errors).toEqual([expect.stringContaining('"line" messages have no listener')]);
  });
});

test('a close listener that comes late is told, and can stop itself', async () => {
  const { sim, ann, errors } = seated();
  ann.leave();
  sim.run(300);
  const codes = [];
  const stop = ann.on('close', ({ code }) => codes.push(code) && stop());
  await Promise.resolve();
  expect([codes, errors]).toEqual([['closed'], []]);
});

test('reading stats changes nothing that is drawn', () => {
  const framesWith = (read) => {
    const { sim, ann } = seated();
    const bob = sim.join();
    for (const client of [ann, bob]) client.hold({ run: 1 });
    sim.run(1000);
    return Array.from({ length: 60 }, () => {
      sim.run(16);
      read(ann);
      // A frame's time is that of its start, a little before now.
      return ann.draw(1e6 + sim.now - 10).all('hero');
    });
  };
  expect(framesWith(({ stats }) => stats)).toEqual(framesWith(() => {}));
});

test('a client knows the id that rules see', () => {
  const { sim, ann } = seated();
  expect([ann, sim.join()].map(({ playerId }) => playerId)).toEqual(
    sim.room.players.map(({ id }) => id),
  );
});

test('what an async listener rejects with goes to the error event', async () => {
  const sim = simulate(game);
  const ann = sim.join();
  const errors = [];
  ann.on('error', ({ message }) => errors.push(message));
  ann.onAdd('hero', () => Promise.reject(new Error('No sprite.')));
  sim.run(200);
  await new Promise(setImmediate);
  expect(errors).toEqual(['No sprite.']);
});
