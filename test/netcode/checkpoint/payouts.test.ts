/** What a crash may repeat, and what it may not. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { breathe, open, query, spawnHero } from '../room/tavern.js';

function paying(rules = {}) {
  const paid = [];
  const onLeave = (room, player, context) => {
    paid.push({ id: player.id, gold: player.avatar.gold, ...context });
    return rules.onLeave?.(room, player, context);
  };
  const { sim, errors } = open({ ...rules, onLeave }, { checkpointMs: 1000 });
  const [ann, bob] = [sim.join(), sim.join()];
  sim.run(1200);
  return { sim, errors, paid, ann, bob };
}

test('a leave that was over before a crash is not repeated, however soon the crash came', () => {
  const { sim, paid, bob } = paying();
  sim.avatarOf(bob).gold = 50;
  sim.playerOf(bob).kick('Bye.');
  sim.moveRoom({ crash: true });
  sim.run(40_000);
  expect(paid).toMatchObject([{ id: 2, gold: 50, reason: 'kicked' }]);
});

test('a crash inside onLeave repeats it with the same key, and what the player owned as it was then', async () => {
  const bank = query();
  const purses = [];
  const { sim, paid, ann, bob } = paying({
    onLeave(room, player) {
      const [purse] = room.all('purse');
      purses.push([purse.coins, room.ownerOf(purse)?.id]);
      player.avatar.gold = purse.coins = 0;
      room.setOwner(purse, room.players[0]);
      room.despawn(player.avatar);
      return bank.promise;
    },
  });
  sim.avatarOf(bob).gold = 50;
  sim.room.spawn('purse', { coins: 7 }, { owner: sim.playerOf(bob) });
  bob.leave();
  // Routine checkpoints are taken of what the rule has done so far.
  sim.run(2500);
  sim.avatarOf(ann).gold = 3;
  sim.run(1500);
  sim.moveRoom({ crash: true });
  sim.run(1000);
  bank.answer();
  await breathe();
  sim.run(40_000);
  expect(paid).toEqual([paid[0], paid[0]]);
  expect(paid[0]).toMatchObject({ id: 2, gold: 50, reason: 'left' });
  expect([purses, sim.avatarOf(ann).gold]).toEqual([
    [
      [7, 2],
      [7, 2],
    ],
    3,
  ]);
});

test('each leave and each close has a key of its own, also in another room with the same code', () => {
  const keys = [];
  const note = (...given) => keys.push(given.at(-1).key);
  for (let rooms = 0; rooms < 2; rooms++) {
    const { sim } = paying({ onLeave: note, onClose: note });
    sim.room.close();
    sim.run(100);
  }
  expect(new Set(keys).size).toBe(6);
});

test('ids of players, entities and jobs only ever rise, whatever was lost', () => {
  const step = fc.constantFrom('use', 'use', 'wait', 'crash', 'crash', 'move');
  fc.assert(
    fc.property(fc.array(step, { maxLength: 14 }), (steps) => {
      const given = { players: [], entities: [], jobs: [] };
      const onJoin = (room, player) => {
        given.players.push(player.id);
        if (player.id > 1) throw new Error('Only the id is wanted.');
        spawnHero(room, player);
      };
      const { sim } = open({ onJoin }, { checkpointMs: 1000 });
      sim.join();
      for (const what of [...steps, 'use']) {
        if (what === 'use') {
          sim.run(700);
          given.entities.push(sim.room.spawn('mug').id);
          given.jobs.push(sim.room.schedule('pour', {}));
          sim.join();
        } else if (what === 'wait') sim.run(1700);
        else sim.moveRoom({ crash: what === 'crash' });
      }
      for (const ids of Object.values(given))
        expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
    }),
    { seed: 13, numRuns: 60 },
  );
});
