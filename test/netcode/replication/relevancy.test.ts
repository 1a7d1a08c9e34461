import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';

function start({ network = { rttMs: 100 }, rules = {} } = {}) {
  const game = defineGame({
    input: { run: t.int(-1, 1) },
    entities: {
      pawn: entity({ position: t.vec3(), team: t.int(0, 1), counted: t.int(0, 99) }),
      tree: entity(
        { x: t.float(), y: t.float(), age: t.int(0, 999) },
        { relevancy: { radius: 10, hysteresis: 2 } },
      ),
      bird: entity({ position: t.vec3() }, { relevancy: { radius: 10 } }),
      spy: entity({ team: t.int(0, 1), plan: t.int(0, 9999) }),
      note: entity({ text: t.text(9), seal: t.text(9).ownerOnly() }, { relevancy: 'owner' }),
      flag: entity({ seal: t.text(9).ownerOnly() }),
    },
    avatar: 'pawn',
  }).rules({
    onJoin: (room, player) => room.spawn('pawn', {}, { owner: player }),
    move() {},
    relevant: { spy: (spy, player) => spy.team === player.avatar.team },
    ...rules,
  });
  const sim = simulate(game, { network });
  const ann = sim.join();
  sim.run(1000);
  return { sim, room: sim.room, ann, onServer: sim.avatarOf(ann) };
}

describe('a radius', () => {
  test('lets an entity in at the radius, and out only past the hysteresis', () => {
    const { sim, room, ann } = start();
    const tree = room.spawn('tree', { x: 50 });
    const seenAt = (x) => {
      tree.x = x;
      sim.run(500);
      return ann.all('tree').length === 1;
    };
    expect([10.1, 9.9, 11.9, 12.1, 11, -9.9].map(seenAt)).toEqual([
      false,
      true,
      true,
      false,
      false,
      true,
    ]);
  });

  test('counts height only for a type that has it', () => {
    const { sim, room, ann, onServer } = start();
    room.spawn('tree', { x: 5 });
    room.spawn('bird', { position: { x: 5, y: 0, z: 0 } });
    const high = room.spawn('bird', { position: { x: 5, y: 0, z: 45 } });
    onServer.position.z = 40;
    sim.run(500);
    expect([ann.all('tree').length, ann.all('bird').map(({ id }) => id)]).toEqual([1, [high.id]]);
  });

  test('shows a spawn, and what is around a teleport, with the next snapshot', () => {
    const { sim, room, ann, onServer } = start();
    room.spawn('tree', { x: 500, age: 1 });
    for (const [age, happen] of [
      [2, () => room.spawn('tree', { age: 2 })],
      [1, () => room.teleport(onServer, { position: { x: 500, y: 0, z: 0 } })],
    ]) {
      happen();
      sim.run(50 + 34);
      expect(ann.all('tree').map((tree) => tree.age)).toEqual([age]);
    }
  });

  test.each([0, 0.3])(
    'leaves one current copy of what goes and is back within a round trip, at a loss of %f',
    (loss) => {
      const { sim, room, ann } = start({ network: { rttMs: 300, jitterMs: 40, loss } });
      const tree = room.spawn('tree');
      for (let age = 1; age <= 50; age++) {
        room.teleport(tree, { x: 100 });
        sim.run(70);
        room.teleport(tree, { x: 1, age });
        sim.run(age % 5 === 0 ? 3000 : 70);
        expect(ann.draw().all('tree').length).toBeLessThanOrEqual(1);
        if (age % 5 === 0) expect(ann.all('tree')).toEqual([{ id: tree.id, x: 1, y: 0, age }]);
      }
    },
  );

  test('hides the same entities from move on both sides', () => {
    const move = (me, _, { world }) => Object.assign(me, { counted: world.all('tree').length });
    const { sim, room, ann, onServer } = start({ rules: { move } });
    for (const x of [1, 2, 300]) room.spawn('tree', { x });
    sim.run(1000);
    const { corrections } = ann.stats;
    sim.run(2000);
    expect([ann.me.counted, onServer.counted, ann.stats.corrections]).toEqual([2, 2, corrections]);
  });
});

test("once the game's rule says no, not one more value is sent; when it says yes, all are", () => {
  const { sim, room, ann } = start();
  const spy = room.spawn('spy');
  const plans = [];
  ann.onChange('spy', ({ plan }) => plans.push(plan));
  for (let tick = 1; tick <= 100; tick++) {
    Object.assign(spy, { plan: tick, team: tick > 50 ? 1 : 0 });
    sim.run(1000 / 60);
  }
  expect([Math.max(...plans), ann.all('spy')]).toEqual([expect.closeTo(50, -0.4), []]);
  expect(Math.max(...plans)).toBeLessThanOrEqual(50);
  sim.avatarOf(ann).team = 1;
  sim.run(400);
  expect(ann.all('spy')).toEqual([{ id: spy.id, team: 1, plan: 100 }]);
});

test('a change of owner moves hidden fields and entities with it', () => {
  const { sim, room, ann } = start();
  const bob = sim.join();
  const things = ['note', 'flag'].map((type) =>
    room.spawn(type, { seal: 'wax' }, { owner: sim.playerOf(ann) }),
  );
  const seals = (client) =>
    ['note', 'flag'].map((type) => client.all(type).map(({ seal }) => seal));
  sim.run(500);
  expect([seals(ann), seals(bob)]).toEqual([
    [['wax'], ['wax']],
    [[], [undefined]],
  ]);
  for (const thing of things) room.setOwner(thing, sim.playerOf(bob));
  sim.run(500);
  expect([seals(bob), seals(ann)]).toEqual([
    [['wax'], ['wax']],
    [[], [undefined]],
  ]);
  expect([ann.owns(things[1]), bob.owns(things[1])]).toEqual([false, true]);
});

test('callbacks tell of what is added, changed and removed, in whole states', () => {
  const { sim, room, ann } = start();
  const tree = room.spawn('tree', { x: 1 });
  sim.run(200);
  const log = [];
  ann.onAdd('tree', ({ x }) => log.push(['add', x]));
  ann.onChange('tree', ({ x, age }, fields) => log.push(['change', x, age, fields]));
  ann.onRemove('tree', ({ x }) => log.push(['remove', x]));
  ann.onChange('pawn', ({ team }, fields) => log.push(['me', team, fields]));
  for (const happen of [
    () => Object.assign(tree, { x: 2, age: 3 }),
    () => Object.assign(tree, { x: 2.001 }),
    () => Object.assign(sim.avatarOf(ann), { team: 1 }),
    () => room.despawn(tree),
    () => room.spawn('tree', { x: 4 }),
  ]) {
    happen();
    sim.run(200);
  }
  expect(log).toEqual([
    ['add', 1],
    ['change', 2, 3, ['x', 'age']],
    ['me', 1, ['team']],
    ['remove', 2],
    ['add', 4],
  ]);
});

test('options that cannot work are refused', () => {
  const define = (options) => () =>
    defineGame({
      input: {},
      entities: { it: entity({ size: t.float() }, options) },
      avatar: 'it',
    }).rules({ onJoin() {}, move() {} });
  expect(define({ relevancy: { radius: 5 } })).toThrow('it: its position is not known');
  expect(define({ relevancy: 'team' })).toThrow('it: relevancy is "team"');
  expect(define({ priority: 0 })).toThrow('it: priority is 0');
  expect(define({ radius: 5 })).toThrow('it: "radius" is not one of');
});

test('walking to and fro through a wood loses no tree', () => {
  const { sim, room, ann, onServer } = start();
  for (let x = 0; x < 100; x++) room.spawn('tree', { x });
  for (let step = 0; step < 1500; step++) {
    onServer.position.x = 50 + 20 * Math.sin(step / 17) * Math.sin(step / 101);
    sim.run(33);
  }
  onServer.position.x = 50;
  sim.run(5000);
  const near = ann.all('tree').filter(({ x }) => Math.abs(x - 50) <= 10);
  expect(near.map(({ x }) => x)).toEqual(Array.from({ length: 21 }, (_, i) => 40 + i));
});

test('the view goes back to the avatar when what it looked from is despawned', () => {
  const { sim, room, ann } = start();
  const [, far] = [1, 500, 501].map((x) => room.spawn('tree', { x }));
  sim.playerOf(ann).lookFrom(far);
  sim.run(500);
  expect(ann.all('tree').map(({ x }) => x)).toEqual([500, 501]);
  room.despawn(far);
  sim.run(500);
  expect(ann.all('tree').map(({ x }) => x)).toEqual([1]);
});

test('when two players swap bodies, callbacks still tell each of every pawn once', () => {
  const { sim, room, ann } = start({ network: { rttMs: 100, loss: 0.3 } });
  const players = [ann, sim.join()].map((client) => sim.playerOf(client));
  const sprites = new Set();
  ann.onAdd('pawn', ({ id }) => expect(sprites.size).toBe(sprites.add(id).size - 1));
  ann.onRemove('pawn', ({ id }) => expect(sprites.delete(id)).toBe(true));
  for (let swap = 0; swap < 20; swap++) {
    const bodies = players.map(({ avatar }) => avatar);
    for (const body of bodies) room.setOwner(body, undefined);
    for (const [i, body] of bodies.entries()) room.setOwner(body, players[1 - i]);
    sim.run(2000);
    expect(sprites).toEqual(new Set([1, 2]));
  }
});
