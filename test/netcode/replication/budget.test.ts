import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import { trail } from '../field-game.js';

const place = { x: t.float(), y: t.float() };

function gameOf(entities, rules = {}, settings = {}) {
  return defineGame({
    ...settings,
    input: { run: t.int(-1, 1) },
    entities: { pawn: entity({ ...place, stun: t.effect() }), ...entities },
    avatar: 'pawn',
  }).rules({
    onJoin: (room, player) => room.spawn('pawn', { x: 500 }, { owner: player }),
    move(me, { run }, { dt }) {
      if (!me.stun.active) me.x += 5 * run * dt;
    },
    ...rules,
  });
}

test('a large world streams in nearest first, and never holds up the player or a live change', () => {
  const onCreate = (room) => {
    for (let i = 0; i < 20_000; i++) room.spawn('rock', { x: (i * 7919) % 1000, y: i / 100 });
  };
  const sim = simulate(gameOf({ rock: entity(place) }, { onCreate }), {
    network: { rttMs: 60, bytesPerSecond: 30_000 },
  });
  const ann = sim.join();
  const distances = [];
  ann.onAdd('rock', ({ x, y }) => distances.push(Math.hypot(x - 500, y)));
  ann.hold({ run: 1 });
  sim.run(2500);

  const [{ id }] = ann.all('rock');
  sim.room.get('rock', id).y = 999;
  for (let frame = 0; frame < 30; frame++) {
    sim.run(1000 / 60);
    expect(sim.room.tick - ann.stats.judgedTick).toBeLessThan(20);
    expect(sim.playerOf(ann).stats.lateMs).toBe(0);
  }
  expect(ann.get('rock', id).y).toBe(999);
  expect(distances.length).toBeLessThan(15_000);

  sim.run(8000);
  expect(distances.length).toBe(20_000);
  expect(distances.every((distance, i) => distance > (distances[i - 1] ?? 0) - 0.02)).toBe(true);
  expect(ann.corrections).toEqual([]);
});

/** How often each of 600 restless entities is heard of in a second, by type. */
function updateRates(network) {
  const restless = { noise: t.int(0, 2 ** 32 - 1) };
  const onTick = (room) => {
    for (const it of [...room.all('vital'), ...room.all('idle')])
      it.noise = Math.floor(room.random() * 2 ** 32);
  };
  const sim = simulate(
    gameOf(
      { vital: entity(restless, { priority: 4 }), idle: entity(restless) },
      { onTick },
      { tickRate: 30 },
    ),
    { network },
  );
  const ann = sim.join();
  const heard = { vital: new Map(), idle: new Map() };
  for (const [type, counts] of Object.entries(heard)) {
    for (let i = 0; i < 300; i++) counts.set(sim.room.spawn(type).id, 0);
  }
  sim.run(5000);
  for (const [type, counts] of Object.entries(heard))
    ann.onChange(type, ({ id }) => counts.set(id, counts.get(id) + 0.2));
  sim.run(5000);
  return { vital: [...heard.vital.values()], idle: [...heard.idle.values()] };
}

test('a tight budget is shared by priority, and nothing starves', () => {
  const { vital, idle } = updateRates({ rttMs: 60, bytesPerSecond: 20_000 });
  const mean = (rates) => rates.reduce((a, b) => a + b) / rates.length;
  expect(mean(vital) / mean(idle)).toBeGreaterThan(3);
  expect(mean(vital) / mean(idle)).toBeLessThan(5);
  expect(Math.min(...idle)).toBeGreaterThan(0.7 * mean(idle));
  // Each takes 34 bits, and at least half of the link is put to use.
  expect(300 * (mean(vital) + mean(idle)) * 4.25).toBeGreaterThan(10_000);
});

test('on a wide link the budget grows until every change goes out in every snapshot', () => {
  const { vital, idle } = updateRates({ rttMs: 60 });
  expect(Math.min(...vital, ...idle)).toBeGreaterThan(29);
});

test('an entity that updates five times a second is still drawn smoothly, and ends where it stops', () => {
  let speed = 5;
  const onTick = (room, { dt }) =>
    Object.assign(room.all('cart')[0], { x: room.all('cart')[0].x + speed * dt });
  const game = gameOf(
    { cart: entity(place, { updateRate: 5 }) },
    { onCreate: (room) => room.spawn('cart'), onTick },
  );
  const sim = simulate(game, { network: { rttMs: 100 } });
  const ann = sim.join();
  sim.run(2000);
  let updates = 0;
  ann.onChange('cart', () => updates++);
  const seen = trail(() => ann.draw().all('cart')[0]);
  for (let frame = 0; frame < 240; frame++) {
    sim.run(1000 / 60);
    seen.onFrame();
  }
  expect(updates).toBe(20);
  expect(seen.steps().filter((step) => Math.abs(60 * step - 5) > 0.5)).toEqual([]);
  speed = 0;
  sim.run(1000);
  expect(ann.draw().all('cart')[0].x).toBeCloseTo(sim.room.all('cart')[0].x, 1.9);
});

test('a scoreboard of 100 players costs each a few hundred bytes a second', () => {
  const row = entity(
    {
      playerId: t.int(0, 65_535).initialOnly(),
      name: t.text(24).initialOnly(),
      score: t.int(0, 9999),
      pingMs: t.int(0, 2000).skipOwner(),
    },
    { priority: 0.1, updateRate: 1 },
  );
  const rules = {
    onJoin(room, player) {
      const own = room.spawn(
        'row',
        { playerId: player.id, name: `Player ${player.id}` },
        { owner: player },
      );
      room.schedule('ping', { row: own }, { everyMs: 1000 });
    },
    jobs: {
      ping(room, { row: own }) {
        own.pingMs = Math.round(room.ownerOf(own).stats.rttMs);
      },
    },
  };
  const sim = simulate(
    gameOf({ row }, rules, {
      tickRate: 20,
      maxPlayers: 100,
      jobs: { ping: { row: t.ref('row') } },
    }),
  );
  const clients = Array.from({ length: 100 }, (_, i) =>
    sim.join({ network: { rttMs: 20 + i, jitterMs: 5 } }),
  );
  const [ann] = clients;
  sim.run(1500);
  const changes = [];
  ann.onChange('row', (_, fields) => changes.push(...fields));
  const { bytesReceived } = ann.stats;
  for (let step = 0; step < 30; step++) {
    for (const it of sim.room.all('row')) it.score++;
    sim.run(100);
  }
  expect(changes.filter((name) => name === 'score').length).toBe(300);
  expect(new Set(changes)).toEqual(new Set(['score', 'pingMs']));
  expect((ann.stats.bytesReceived - bytesReceived) / 3).toBeLessThan(900);

  sim.run(1100);
  const rows = ann.all('row');
  expect(rows.map(({ name, score }) => [name, score])).toEqual(
    clients.map((_, i) => [`Player ${i + 1}`, 30]),
  );
  expect(rows[0].pingMs).toBeUndefined();
  expect(rows[99].pingMs).toBeCloseTo(119, -1.3);
});

test('large changes that fill every packet do not keep a newcomer from the rest of the world', () => {
  const entities = {
    snake: entity({ body: t.list(t.vec2(), 40) }),
    food: entity(place),
    berry: entity(place, { relevancy: { radius: 600 } }),
  };
  const onTick = (room, { tick }) => {
    for (const snake of room.all('snake'))
      snake.body = Array.from({ length: 40 }, (_, i) => ({ x: tick + i, y: 200 }));
  };
  const sim = simulate(gameOf(entities, { onTick }), {
    network: { rttMs: 60, bytesPerSecond: 30_000 },
  });
  const counts = { snake: 20, food: 100, berry: 100 };
  for (const [type, length] of Object.entries(counts))
    Array.from({ length }, () => sim.room.spawn(type));
  sim.run(100);
  const ann = sim.join();
  sim.run(5000);
  expect(Object.keys(counts).map((type) => ann.all(type).length)).toEqual(Object.values(counts));
});
