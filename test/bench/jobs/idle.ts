/** The cost of a tick in which nothing happens, with so many entities and waiting jobs. */
import assert from 'node:assert/strict';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { asCell } from '../cells.js';

const HOUR_MS = 3_600_000;
const TICKS = 60 * 600;

await asCell(({ entities, jobs }) => {
  let woken = 0;
  const game = defineGame({
    input: {},
    entities: { rock: entity({ x: t.float(), y: t.float() }) },
    avatar: 'rock',
    jobs: { wake: { rock: t.ref('rock') } },
  }).rules({ onJoin() {}, move() {}, jobs: { wake: () => woken++ } });
  const sim = simulate(game);
  const rocks = Array.from({ length: entities }, (_, x) => sim.room.spawn('rock', { x }));
  const memory = () => {
    globalThis.gc();
    return process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;
  };
  const memoryBefore = memory();
  for (let i = 0; i < jobs; i++) {
    sim.room.schedule('wake', { rock: rocks[i % entities] }, { inMs: HOUR_MS + (i % 60_000) });
  }
  const bytesPerJob = jobs && (memory() - memoryBefore) / jobs;
  sim.run((TICKS * 1000) / 60);

  const startMs = performance.now();
  sim.run((TICKS * 1000) / 60);
  const microsPerTick = (1000 * (performance.now() - startMs)) / TICKS;

  assert.equal(woken, 0);
  sim.run(HOUR_MS);
  assert.equal(woken, jobs);
  return { microsPerTick, bytesPerJob };
});
