/** Whatever happens in whatever order, each player's rules keep theirs. */
import fc from 'fast-check';
import { Refusal } from 'tautline';
import { ConnectionError } from 'tautline/client';
import { expect, test } from 'vitest';
import { breathe, open, query, spawnHero } from './tavern.js';

const behaviour = fc.constantFrom(
  'plain',
  'plain',
  'slow',
  'slow',
  'throws',
  'slow, throws',
  'hangs',
);
const who = fc.nat(20);
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      join: fc.constantFrom(undefined, 'ann', 'bob'),
      onJoin: behaviour,
      onLeave: behaviour,
    }),
  },
  { weight: 4, arbitrary: fc.record({ runMs: fc.constantFrom(1, 40, 300, 1200, 3500) }) },
  { weight: 4, arbitrary: fc.record({ answer: who }) },
  { weight: 2, arbitrary: fc.record({ move: fc.constantFrom('at once', 'after the rules') }) },
  ...['leave', 'kick', 'drop', 'reload', 'closePage'].map((name) => ({
    weight: 1,
    arbitrary: fc.record({ [name]: who }),
  })),
);

/** Plays the steps, and returns what each player's rules and clients did. */
async function play(steps, closeAt, seed) {
  const players = new Map();
  const waiting = [];
  const closes = [];
  let next;

  /** Does as `how` says, and then `finish`. */
  function behave(how, finish) {
    const end = () => {
      if (how.includes('throws')) throw new Refusal('No.');
      finish();
    };
    if (how === 'hangs') return query().promise;
    if (!how.includes('slow')) return end();
    waiting.push(query());
    return waiting.at(-1).promise.then(end);
  }

  const behaviours = new Map();
  const recordOf = (id) => players.get(id) ?? players.set(id, { rules: [], clients: [] }).get(id);
  const { sim } = open(
    {
      onCreate: (room) => room.keepOpen(Infinity),
      onJoin(room, player) {
        behaviours.set(player.id, behaviours.get(player.id) ?? next);
        const { rules } = recordOf(player.id);
        rules.push('onJoin');
        spawnHero(room, player);
        return behave(behaviours.get(player.id).onJoin, () => {
          // Past its time limit, or in a room that has gone, it no longer counts.
          if (room === sim.room && player.avatar) rules.push('admitted');
        });
      },
      onAway: (_, { id }) => recordOf(id).rules.push('onAway'),
      onReturn: (_, { id }) => recordOf(id).rules.push('onReturn'),
      onLeave(_, player) {
        recordOf(player.id).rules.push(player.avatar ? 'onLeave' : 'onLeave with no avatar');
        return behave(behaviours.get(player.id).onLeave, () => {});
      },
      onClose: (room) => closes.push(room.all('hero').length),
    },
    {
      seed,
      network: { rttMs: 60, loss: 0.05 },
      settings: { ruleTimeoutMs: 2000, rejoinMs: 2000, tickRate: 20 },
    },
  );

  const clients = [];
  let isClosed = false;
  function enter(how, join) {
    next = how;
    try {
      const client = join();
      behaviours.set(client.playerId, behaviours.get(client.playerId) ?? how);
      recordOf(client.playerId).clients.push(client);
      clients.push(client);
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
    }
  }
  async function answerAll() {
    while (waiting.length > 0) {
      for (const { answer } of waiting.splice(0)) answer();
      await breathe();
      sim.run(700);
    }
  }

  for (const [index, it] of steps.entries()) {
    const client = clients[Object.values(it)[0] % clients.length];
    if (index === closeAt) {
      isClosed = true;
      sim.room.close();
    }
    if ('join' in it) enter(it, () => sim.join({ account: it.join }));
    else if (it.runMs) sim.run(it.runMs);
    else if ('answer' in it) waiting.splice(it.answer % waiting.length, 1)[0]?.answer();
    else if (it.move && !isClosed) {
      // Past the wait for players that follows an earlier move, in which no rule runs.
      sim.run(700);
      if (it.move === 'after the rules') await answerAll();
      sim.moveRoom();
    } else if (!client) continue;
    else if ('leave' in it) client.leave();
    else if ('kick' in it) sim.playerOf(client).kick('Out.');
    else if ('drop' in it) client.link.blackout(60_000);
    else if ('closePage' in it) client.closePage();
    else if ('reload' in it) enter({ onJoin: 'plain', onLeave: 'plain' }, () => sim.reload(client));
    await breathe();
  }
  sim.run(700);
  sim.room.close();
  for (let round = 0; round < 4; round++) {
    await answerAll();
    sim.run(2100);
  }
  return { players, closes, heroes: sim.room.all('hero').length };
}

test('each admitted player has one onJoin and then one onLeave, and a refused one no state and no onLeave', async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(step, { minLength: 10, maxLength: 40 }),
      fc.nat(120),
      fc.nat(),
      async (...script) => {
        const { players, closes, heroes } = await play(...script);
        for (const { rules, clients } of players.values()) {
          const story = rules.join(' ');
          if (rules.includes('admitted')) {
            expect(story).toMatch(/^onJoin admitted( onAway onReturn)*( onAway)? onLeave$/);
          } else {
            expect(story).toMatch(/^(onJoin)?$/);
            expect(clients.flatMap((client) => client.all('hero'))).toEqual([]);
          }
          seen
            .add(story)
            .add(clients.length > 1 && 'came back')
            .add(clients[0].hasAvatar && 'played');
        }
        expect([closes, heroes]).toEqual([[0], 0]);
      },
    ),
    { seed: 12, numRuns: 250 },
  );
  for (const story of [
    '',
    'onJoin',
    'onJoin admitted onAway onReturn onLeave',
    'came back',
    'played',
  ])
    expect(seen).toContain(story);
});
