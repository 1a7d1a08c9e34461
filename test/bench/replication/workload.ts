/** The same assignments, in the same order, for every contender. */
import assert from 'node:assert/strict';
import { getHeapStatistics } from 'node:v8';
import { percentile } from '../cells.js';

export const TICK_RATE = 30;
export const WORLD_METRES = 1000;
/** With the hysteresis, about 100 of 10,000 entities are in view. */
export const VIEW = { radius: 54, hysteresis: 5 };
/** Clients that decode, to be checked. The rest only take their bytes. */
export const DECODING_CLIENTS = 2;
const STEP_METRES = 5 / TICK_RATE;
const TURN = 2 * Math.PI;

/** Client `i` owns, and looks from, entity `i`. */
export const WORKLOADS = {
  arena: { clients: 64, entities: 64, movers: 64, ownerOnly: true },
  sharedArena: { clients: 64, entities: 64, movers: 64 },
  sparse: { clients: 100, entities: 10_000, changes: 100 },
  sparseLarge: { clients: 100, entities: 100_000, changes: 100 },
  interest: { clients: 200, entities: 10_000, movers: 1000, byDistance: true },
  allChange: { clients: 2, entities: 1000, movers: 1000 },
};

/** `placeOf` gives the object that holds an entity's x and y. */
export function script({ entities: count, movers = 0, changes = 0, ownerOnly }, placeOf) {
  let state = 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const truth = Array.from({ length: count }, () => ({
    x: random() * WORLD_METRES,
    y: random() * WORLD_METRES,
    angle: random() * TURN,
    health: 100,
    flag: false,
    ...(ownerOnly && { ammo: 30 }),
  }));
  const inWorld = (value) => value >= 0 && value <= WORLD_METRES;

  function walk(entity, real) {
    const x = real.x + STEP_METRES * Math.cos(real.angle);
    const y = real.y + STEP_METRES * Math.sin(real.angle);
    if (inWorld(x) && inWorld(y)) {
      const place = placeOf(entity);
      place.x = real.x = x;
      place.y = real.y = y;
    }
    const dice = random();
    if (dice < 1 / 60 || real.x !== x) entity.angle = real.angle = random() * TURN;
    if (dice > 0.995) entity.health = real.health = (real.health + 93) % 101;
    if (dice > 0.998) entity.flag = real.flag = !real.flag;
    if (ownerOnly && dice > 0.97) entity.ammo = real.ammo = (real.ammo + 30) % 31;
  }

  function changeOne(entity, real) {
    const dice = random();
    if (dice < 0.25) {
      const place = placeOf(entity);
      place.x = real.x = random() * WORLD_METRES;
      place.y = real.y = random() * WORLD_METRES;
    } else if (dice < 0.5) entity.angle = real.angle = random() * TURN;
    else if (dice < 0.75) entity.health = real.health = (real.health + 93) % 101;
    else entity.flag = real.flag = !real.flag;
  }

  function step(entities) {
    for (let i = 0; i < movers; i++) walk(entities[i], truth[i]);
    for (let change = 0; change < changes; change++) {
      const i = Math.floor(random() * count);
      changeOne(entities[i], truth[i]);
    }
  }
  return { truth, step };
}

/** Throws unless a client holds what it should. `seen(i)` is its copy of entity `i`, if it has one. */
export function checkDecoded(
  { byDistance, ownerOnly },
  truth,
  client,
  seen,
  roundingMetres = 0.00501,
) {
  let visible = 0;
  for (const [i, real] of truth.entries()) {
    const copy = seen(i);
    const distance = byDistance
      ? Math.hypot(real.x - truth[client].x, real.y - truth[client].y)
      : 0;
    if (distance < VIEW.radius) assert(copy, `client ${client} lacks entity ${i}`);
    if (distance > VIEW.radius + VIEW.hysteresis) assert(!copy, `client ${client} has entity ${i}`);
    if (!copy) continue;
    visible++;
    assert(
      Math.max(Math.abs(copy.x - real.x), Math.abs(copy.y - real.y)) < roundingMetres,
      `place of ${i}`,
    );
    assert(Math.cos(copy.angle - real.angle) > Math.cos(TURN / 511), `angle of ${i}`);
    assert.deepEqual([copy.health, copy.flag], [real.health, real.flag]);
    if (ownerOnly) assert.equal(copy.ammo, i === client ? real.ammo : undefined);
  }
  return visible;
}

const ALLOCATION_TICKS = 41;

/** How many ticks `measureTicks` runs in all. */
export const tickCountFor = (ticks) => Math.ceil(ticks / 2) + ticks + ALLOCATION_TICKS;

/** `tick(timed)` runs one tick, with the server's share of it inside `timed`. */
export function measureTicks({ ticks, clients, tick, bytesSent }) {
  for (let i = 0; i < ticks / 2; i++) tick((work) => work());

  let elapsedMs = 0;
  const bytesBefore = bytesSent();
  for (let i = 0; i < ticks; i++) {
    tick((work) => {
      const startMs = performance.now();
      work();
      elapsedMs += performance.now() - startMs;
    });
  }
  const bytesPerClientTick = (bytesSent() - bytesBefore) / ticks / clients;

  // The median leaves out the ticks in which the collector ran.
  const allocations = Array.from({ length: ALLOCATION_TICKS }, () => {
    let bytes = 0;
    tick((work) => {
      const before = getHeapStatistics().used_heap_size;
      work();
      bytes += getHeapStatistics().used_heap_size - before;
    });
    return bytes;
  });
  return {
    microsPerTick: (1000 * elapsedMs) / ticks,
    bytesPerClientTick,
    allocatedKbPerTick: percentile(allocations, 0.5) / 1024,
  };
}
