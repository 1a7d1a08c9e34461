/** A message's listener sees the state as it was when the message was sent, or newer. */
import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import { badNetwork } from './networks.js';

const count = t.int(0, 9999);
const fields = { x: t.float(), y: t.float(), score: count, secret: count.ownerOnly() };
const TYPES = {
  hero: entity(fields),
  plain: entity(fields),
  near: entity(fields, { relevancy: { radius: 50 } }),
  slow: entity(fields, { updateRate: 0.2 }),
  card: entity(fields),
  large: entity({ ...fields, log: t.list(count, 3000) }),
};

function start(options, onTick) {
  const game = defineGame({
    input: {},
    entities: { ...TYPES, noise: entity({ bits: t.int(0, 2 ** 32 - 1) }) },
    avatar: 'hero',
    messages: { toClient: { look: { type: t.text(8), id: t.id(), score: count } } },
  }).rules({
    onJoin: (room, player) => room.spawn('hero', {}, { owner: player }),
    move() {},
    onTick,
    relevant: { card: (card) => card.score > 0 },
  });
  const sim = simulate(game, options);
  const ann = sim.join();
  const heard = [];
  ann.onMessage('look', ({ type, id, score }) =>
    heard.push({ score, found: ann.get(type, id)?.score, atMs: sim.now }),
  );
  const tell = (type, it, score) => {
    it.score = score;
    sim.room.broadcast('look', { type, id: it.id, score });
  };
  return { sim, ann, room: sim.room, heard, tell };
}

test('over any network, messages come in order, and find what was spawned or written before them', () => {
  const deed = fc.tuple(fc.constantFrom(...Object.keys(TYPES)), fc.boolean(), fc.nat(150));
  const deeds = fc.array(deed, { minLength: 20, maxLength: 30 });
  fc.assert(
    fc.property(fc.nat(), badNetwork(20), deeds, (seed, network, plan) => {
      const { sim, ann, room, heard, tell } = start({ seed, network });
      const latest = { hero: sim.avatarOf(ann) };
      for (const type of Object.keys(TYPES)) latest[type] ??= room.spawn(type);
      sim.run(1000);
      for (const [index, [type, isNew, pauseMs]] of plan.entries()) {
        if (isNew && type !== 'hero') latest[type] = room.spawn(type);
        if (type === 'large')
          latest.large.log = Array.from({ length: 800 }, (_, i) => i * (index % 9));
        tell(type, latest[type], index + 1);
        sim.run(pauseMs);
      }
      sim.run(6000);
      expect(heard.map(({ score }) => score)).toEqual(plan.map((_, index) => index + 1));
      expect(heard.filter(({ score, found }) => !(found >= score))).toEqual([]);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('on a good link a message waits for no more than the next snapshot', () => {
  const { sim, room, heard, tell } = start({ network: { rttMs: 200 } }, (room, { tick }) => {
    for (const it of room.all('plain')) it.x = tick;
  });
  const it = room.spawn('plain');
  sim.run(2000);
  const sentAtMs = [];
  for (let score = 1; score <= 20; score++) {
    sentAtMs.push(sim.now);
    tell('plain', it, score);
    sim.run(107);
  }
  sim.run(500);
  // Half the round trip, a snapshot's interval, and the client's next tick.
  expect(heard.map(({ atMs }, i) => atMs - sentAtMs[i] <= 100 + 34 + 17)).toEqual(
    Array(20).fill(true),
  );
});

test('once its messages are heard, a client is sent no more than before', () => {
  const { sim, ann, heard, tell } = start({ network: { rttMs: 100 } });
  const bytesIn = (ms) => {
    const before = ann.stats.bytesReceived;
    sim.run(ms);
    return ann.stats.bytesReceived - before;
  };
  sim.run(3000);
  const idle = bytesIn(3000);
  tell('hero', sim.avatarOf(ann), 1);
  sim.run(1000);
  expect(heard.length).toBe(1);
  expect(bytesIn(3000)).toBeLessThan(1.05 * idle);
});

test('a budget that is never enough holds a message no longer than it holds the change', () => {
  const network = { rttMs: 60, bytesPerSecond: 20_000 };
  const { sim, room, heard, tell } = start({ network }, (room) => {
    for (const it of room.all('noise')) it.bits = Math.floor(room.random() * 2 ** 32);
  });
  for (let i = 0; i < 600; i++) room.spawn('noise');
  const it = room.spawn('plain');
  sim.run(4000);
  tell('plain', it, 1);
  sim.run(800);
  expect(heard).toMatchObject([{ score: 1, found: 1 }]);
});

test('a world that takes long to arrive holds a message for two seconds', () => {
  const { sim, ann, room, heard, tell } = start({ network: { rttMs: 60, bytesPerSecond: 20_000 } });
  for (let i = 0; i < 20_000; i++) room.spawn('noise');
  tell('hero', sim.avatarOf(ann), 1);
  sim.run(3000);
  expect(ann.all('noise').length).toBeLessThan(20_000);
  expect(heard).toMatchObject([{ score: 1, found: 1 }]);
});

test('the last message of a room that closes finds its last state, before the close is told', () => {
  const { sim, ann, room, heard, tell } = start({ network: { rttMs: 100 } });
  const it = room.spawn('plain');
  ann.on('close', ({ code }) => heard.push({ code }));
  sim.run(1000);
  tell('plain', it, 7);
  tell('hero', sim.avatarOf(ann), 8);
  room.close();
  sim.run(1000);
  expect(heard).toMatchObject([{ found: 7 }, { found: 8 }, { code: 'room-closed' }]);
});

test('a message is heard though no snapshot follows it', () => {
  const { sim, ann, heard, tell } = start({ network: { rttMs: 100 } });
  sim.run(1000);
  ann.connection.onPayload = () => {};
  tell('hero', sim.avatarOf(ann), 1);
  sim.run(1700);
  expect(heard).toMatchObject([{ score: 1 }]);
});

test('a message that follows a migration does not find what has gone meanwhile', () => {
  const { sim, heard } = start({ network: { rttMs: 100 } });
  const { id } = sim.room.spawn('card', { score: 1 });
  sim.run(1000);
  sim.moveRoom();
  sim.room.despawn(sim.room.get('card', id));
  sim.room.broadcast('look', { type: 'card', id, score: 0 });
  sim.run(3000);
  expect(heard).toMatchObject([{ found: undefined }]);
});
