import { expect, test, vi } from 'vitest';
import { faultsOf, lossesOf } from './invariants.js';
import { CRASHES, FLAPS, PLAY, play, SPLITS, STALLS, STOPS } from './schedule.js';

/** For each test. */
const SCHEDULES = Number(process.env.TAUTLINE_SCHEDULES ?? 400);
vi.setConfig({ testTimeout: 300 * SCHEDULES });

/** `cases` are what the schedules are there to reach, and some must. */
async function expectNone(playSeed, check, cases) {
  const reached = new Set();
  for (let seed = 0; seed < SCHEDULES; seed++) {
    const world = await playSeed(seed);
    expect({ seed, faults: check(world) }).toEqual({ seed, faults: [] });
    for (const [name, hasHappened] of Object.entries(cases))
      if (hasHappened(world)) reached.add(name);
  }
  expect(reached).toEqual(new Set(Object.keys(cases)));
}

const said = (message) => (world) => world.lines.some((line) => line.message === message);
const moved = (how) => (world) => world.players.some(({ moves }) => moves.includes(how));
const repeated = ({ ledger }) => [...ledger.leaves.values()].some(({ length }) => length > 1);
const allOf = (world) => [...faultsOf(world), ...lossesOf(world)];

test('graceful stops, in any order and with or without Redis, lose nothing', async () => {
  const playSeed = (seed) => play(seed, [...PLAY, ...STOPS, ...STOPS], { hasRedis: seed % 3 > 0 });
  await expectNone(playSeed, allOf, { moved: moved('moved') });
});

test('deploys of another definition lose nothing', async () => {
  const deploys = [...PLAY, ...STOPS, (world) => world.start({ version: 1 })];
  const told = ({ players }) => players.some(({ end }) => end === 'definition-mismatch');
  await expectNone((seed) => play(seed, deploys, { lastVersion: 1 }), allOf, { told });
});

test('kills, pauses and stalls fork no room, and each leave has one key', async () => {
  const events = [...PLAY, ...STOPS, ...CRASHES, ...CRASHES, ...STALLS];
  const playSeed = (seed) => play(seed, events, { hasRedis: seed % 2 > 0 });
  await expectNone(playSeed, faultsOf, { wentBack: moved('went back'), repeated });
});

test('nor do splits and store outages', async () => {
  const events = [...PLAY, ...PLAY, ...STOPS, ...CRASHES, ...STALLS, ...SPLITS, ...SPLITS];
  await expectNone((seed) => play(seed, events), faultsOf, {
    lost: said('Another process has taken a room over.'),
    alone: said('A room is closed without the room directory.'),
    repeated,
  });
});

test('nor does an owner that is cut off from all but some of its players', async () => {
  await expectNone((seed) => play(seed, [...FLAPS, ...FLAPS, ...FLAPS, ...PLAY]), faultsOf, {
    wentBack: moved('went back'),
  });
});
