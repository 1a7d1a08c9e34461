import { setTimeout as sleep } from 'node:timers/promises';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';
import { closeOf, plainRules, query, tavern } from './tavern.js';

const slide = (mugs) => {
  for (const mug of mugs) mug.x += 0.25;
};
const spawnMug = (room) => room.spawn('mug');

describe('derived state', () => {
  function deriving(log, wait = (state) => state) {
    let built = 0;
    return tavern
      .derive({
        build(room) {
          log.push(`build ${++built} of ${room.all('mug').length} in ${room.options.mode}`);
          return wait({ number: built, mugs: room.all('mug') });
        },
        free: ({ number }) => log.push(`free ${number}`),
      })
      .rules({
        ...plainRules,
        onCreate: (room) => room.derived.mugs.push(spawnMug(room)),
        onTick: (room) => slide(room.derived.mugs),
        onLeave: (_, __, { reason }) => log.push(reason),
        onClose: (room) => log.push(`close ${room.derived.number}`),
      });
  }

  test.each([
    ['at once', undefined],
    ['slowly', (state) => sleep(2, state)],
  ])(
    'that is built %s is there for every rule, in each place that the room runs',
    async (_, wait) => {
      const log = [];
      const sim = simulate(deriving(log, wait), { roomOptions: { mode: 'teams' } });
      const ann = sim.join();
      await sim.runAsync(500);
      const first = sim.room;
      sim.moveRoom();
      await sim.runAsync(1000);
      expect(sim.room.all('mug')[0].x).toBe(0.25 * sim.room.tick);
      expect(sim.room.tick).toBeGreaterThan(60);
      ann.leave();
      await sim.runAsync(100);
      expect(log).toEqual([
        'build 1 of 0 in teams',
        'free 1',
        'build 2 of 1 in teams',
        'left',
        'close 2',
        'free 2',
      ]);
      expect(() => first.derived).toThrow('has been freed');
    },
  );

  test('that cannot be built after a migration closes the room, with its rules run', async () => {
    const [log, errors, late] = [[], [], query()];
    const game = deriving(log, (state) =>
      state.number === 1 ? state : late.promise.then(() => state),
    );
    const sim = simulate(game, { onError: ({ rule }) => errors.push(rule) });
    const ann = sim.join();
    sim.run(500);
    sim.moveRoom();
    sim.run(10_500);
    late.answer();
    await sleep(0);
    expect(log.slice(3)).toEqual(['room-closed', 'free 2']);
    expect([errors, closeOf(ann)]).toEqual([
      ['derive.build', 'onClose'],
      expect.stringContaining('derive.build'),
    ]);
  });

  test('is there for relevant from its first call after a migration', () => {
    const game = tavern.derive({ build: () => ({ isLit: true }) }).rules({
      ...plainRules,
      onCreate: spawnMug,
      relevant: { mug: (_mug, _player, room) => room.derived.isLit },
    });
    const sim = simulate(game);
    const ann = sim.join();
    sim.run(500);
    sim.moveRoom();
    sim.run(500);
    expect(ann.all('mug')).toHaveLength(1);
  });

  test('passes the check of a migration, after which the players go on', async () => {
    const sim = simulate(deriving([]), { network: { rttMs: 60 } });
    const ann = sim.join();
    ann.hold({ run: 1 });
    sim.run(500);
    await sim.checkMigration();
    sim.run(2000);
    const { x } = sim.avatarOf(ann);
    sim.run(1000);
    expect(sim.avatarOf(ann).x - x).toBeCloseTo(5, 0);
  });
});

describe('state that is kept beside a room', () => {
  function started(rules) {
    const sim = simulate(tavern.rules({ ...plainRules, ...rules }));
    sim.join();
    sim.run(510);
    return sim;
  }

  test('in a Map with a default is found, though nothing throws', async () => {
    const distances = new Map();
    const sim = started({
      onCreate: spawnMug,
      onTick(room) {
        distances.set(room, (distances.get(room) ?? 0) + 1);
        room.all('mug')[0].x = distances.get(room);
      },
    });
    await expect(sim.checkMigration()).rejects.toThrow(
      /at tick 31, x of mug 1 is 1 and not 31\. .*derive/,
    );
  });

  test('in a Map with none is found by what throws', async () => {
    const worlds = new WeakMap();
    const sim = started({
      onCreate: (room) => worlds.set(room, { mugs: [] }),
      onTick: (room) => slide(worlds.get(room).mugs),
    });
    await expect(sim.checkMigration()).rejects.toThrow(/^After a migration, onTick threw/);
  });

  test("in a module's variable is found, though the simulation has only one copy of the module", async () => {
    let mugs;
    const sim = started({
      onCreate(room) {
        mugs = [spawnMug(room)];
      },
      onTick: () => slide(mugs),
    });
    await expect(sim.checkMigration()).rejects.toThrow('x of mug 1');
  });

  test("in a module's Map by player id is found by a copy that is imported afresh", async () => {
    const imported = () => {
      const wages = new Map();
      return tavern.rules({
        ...plainRules,
        onJoin(room, player) {
          wages.set(player.id, 2);
          plainRules.onJoin(room, player);
        },
        onTick(room) {
          for (const { id, avatar } of room.players) avatar.gold += wages.get(id) ?? 0;
        },
      });
    };
    const sim = simulate(imported());
    sim.join();
    sim.run(510);
    await expect(sim.checkMigration({ game: imported() })).rejects.toThrow(
      'gold of hero 1 is 60 and not 62',
    );
  });

  test('on the room or a player is reported by a migration', () => {
    const sim = started({
      onJoin(room, player) {
        Object.assign(room, { world: 1 });
        Object.assign(player, { name: 'Ann' });
      },
    });
    expect(() => sim.moveRoom()).toThrow('has migrated without room.world, player.name');
  });

  test('is reported when it is written to a room that has migrated', () => {
    const sim = started({ onCreate: spawnMug });
    const [mug] = sim.room.all('mug');
    sim.moveRoom();
    mug.x = 1;
    expect(() => sim.run(0)).toThrow('tried to write mug.x in a room that has migrated');
  });
});
