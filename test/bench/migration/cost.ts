/** What checkpoints add to the ticks of a room with no players, where 100 entities move in each. */
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { asCell, percentile } from '../cells.js';

const MOVERS = 100;
const TICKS = 3000;

await asCell(({ entities, checkpointMs }) => {
  const game = defineGame({
    input: {},
    entities: { thing: entity({ position: t.vec2(), health: t.int(0, 100) }) },
    avatar: 'thing',
  }).rules({
    onJoin() {},
    move() {},
    onTick(room) {
      for (let id = 1; id <= MOVERS; id++) room.get('thing', id).position.x += 0.1;
    },
  });
  const built = simulate(game);
  for (let i = 0; i < entities; i++) built.room.spawn('thing', { position: { x: i, y: i } });
  const checkpoint = built.checkpoint();
  const openedAtMs = performance.now();
  const sim = simulate(game, { checkpoint, checkpointMs });
  const openMs = performance.now() - openedAtMs;
  globalThis.gc();

  const ticksMs = [];
  while (ticksMs.length < TICKS) {
    const [startMs, hadNone] = [performance.now(), sim.checkpointSizes.length === 0];
    sim.run(game.schema.tickMs);
    // Reading the first, whole checkpoint is a relay's or Redis's work, which a simulation does in the tick.
    if (!hadNone || sim.checkpointSizes.length === 0) ticksMs.push(performance.now() - startMs);
  }
  // By then the first checkpoint is long done.
  const steadyMs = ticksMs.slice(TICKS / 3);
  return {
    microsPerTick: (1000 * steadyMs.reduce((sum, ms) => sum + ms)) / steadyMs.length,
    steadyP99Ms: percentile(steadyMs, 0.99),
    longestTickMs: percentile(ticksMs, 1),
    wholeBytes: checkpoint.length,
    laterBytes: sim.checkpointSizes.at(-1) ?? 0,
    openMs,
  };
});
