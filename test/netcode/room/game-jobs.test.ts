import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';

function start(jobs = {}, options = {}) {
  const log = [];
  const game = defineGame({
    tickRate: 50,
    input: {},
    entities: { bot: entity({ thoughts: t.int(0, 999) }) },
    avatar: 'bot',
    jobs: { ring: { name: t.text(9) }, think: { bot: t.ref('bot') } },
  }).rules({
    onJoin() {},
    move() {},
    jobs: {
      ring: (room, { name }) => log.push([name, room.tick]),
      think(room, { bot }) {
        bot.thoughts++;
        room.schedule('think', { bot }, { inMs: 1000 + 1000 * room.random() });
      },
      ...jobs,
    },
  });
  const sim = simulate(game, options);
  const ring = (name, timing) => sim.room.schedule('ring', { name }, timing);
  return { sim, room: sim.room, log, ring };
}

test('jobs run on the first tick that is not early, in the order they were due', () => {
  const { sim, room, log, ring } = start();
  ring('c', { inMs: 101 });
  ring('a', { inMs: 100 });
  ring('b', { inMs: 100 });
  ring('now');
  const cancelled = ring('never', { inMs: 60 });
  expect([room.cancel(cancelled), room.cancel(cancelled)]).toEqual([true, false]);
  sim.run(1000);
  // Between two ticks, time counts from the later one.
  expect(log).toEqual([
    ['now', 1],
    ['a', 6],
    ['b', 6],
    ['c', 7],
  ]);
});

test('a repeat keeps to its period, and can cancel itself', () => {
  const ticks = [];
  const { sim, ring } = start({
    ring: (room, _, job) => ticks.push(room.tick) === 200 && room.cancel(job),
  });
  ring('', { inMs: 0, everyMs: 50 });
  sim.run(20_000);
  expect(ticks).toEqual(Array.from({ length: 200 }, (_, i) => 1 + Math.ceil(2.5 * i)));
});

test('a job that schedules itself at once waits for the next tick', () => {
  const ticks = [];
  const { sim, ring } = start({
    ring: (room, args) => ticks.push(room.tick) && room.schedule('ring', args),
  });
  ring('');
  sim.run(70);
  expect(ticks).toEqual([1, 2, 3]);
});

test('a bot thinks every one to two seconds, until it is despawned', () => {
  const { sim, room } = start();
  const bot = room.spawn('bot');
  room.schedule('think', { bot });
  sim.run(60_000);
  const { thoughts } = bot;
  expect(thoughts).toBeGreaterThan(34);
  expect(thoughts).toBeLessThan(47);
  const other = room.schedule('think', { bot }, { inMs: 9000 });
  room.despawn(bot);
  expect(room.cancel(other)).toBe(false);
  sim.run(10_000);
  expect(bot.thoughts).toBe(thoughts);
  expect(() => room.schedule('think', { bot })).toThrow('think.bot: a job needs an entity');
});

test("a player's jobs go when they do", () => {
  const { sim, log, ring } = start();
  const ann = sim.join();
  ring('hers', { everyMs: 400, owner: sim.playerOf(ann) });
  sim.run(1000);
  ann.leave();
  sim.run(3000);
  expect(log.length).toBe(2);
});

test('a job that throws is reported with room, tick and name, and the next runs', () => {
  const errors = [];
  const think = (_, { bot }) => Object.assign(bot, { thoughts: -1 });
  const { sim, room, log, ring } = start({ think }, { onError: (error) => errors.push(error) });
  room.schedule('think', { bot: room.spawn('bot') }, { inMs: 40 });
  ring('next', { inMs: 40 });
  sim.run(100);
  expect(errors).toMatchObject([{ room: 'SIMULATED', tick: 3, rule: 'jobs.think' }]);
  expect(log).toEqual([['next', 3]]);
});

test('a wrong name, argument or time is refused', () => {
  const { room, ring } = start();
  expect(() => room.schedule('sing', {})).toThrow(
    '"sing" is not a job of this game. It has: ring, think.',
  );
  expect(() => ring(5)).toThrow('ring.name: 5 is not text');
  expect(() => ring('', { everyMs: 0 })).toThrow('everyMs 0');
});
