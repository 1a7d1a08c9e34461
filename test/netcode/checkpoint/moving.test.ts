import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';
import { meadow, recorded, renumbered } from './meadow.js';

const LAST_TICK = 260;

/** Each player's input is a function of their tick, so it is the same however the room moves. */
function play({ seed, rtts, checkpointMs }, moves) {
  const { game, states } = recorded();
  const sim = simulate(game, { seed, checkpointMs });
  const players = rtts.map((rttMs, i) => ({
    client: sim.join({ network: { rttMs }, account: `player ${i}` }),
    tick: 0,
  }));
  const due = [...moves];
  while (sim.room.tick < LAST_TICK) {
    for (const [i, player] of players.entries()) {
      const { tick } = player.client.stats;
      if (tick === player.tick || tick < 50) continue;
      player.tick = tick;
      const angle = Math.floor((tick + 7 * i) / 11);
      player.client.hold({ walk: { x: Math.cos(angle), y: Math.sin(angle) } });
      if ((tick + i) % 17 === 0) player.client.press('plant');
    }
    if (sim.room.tick >= due[0]?.tick) sim.moveRoom({ awayMs: 0, ...due.shift() });
    sim.run(4);
  }
  return { states, corrections: players.flatMap(({ client }) => client.corrections) };
}

test('moving a room at any tick gives the same later states as not moving it', () => {
  const setup = fc.record({
    seed: fc.nat(),
    rtts: fc.array(fc.integer({ min: 20, max: 120 }), { maxLength: 3 }),
    checkpointMs: fc.constantFrom(undefined, 0, 100),
  });
  fc.assert(
    fc.property(setup, fc.integer({ min: 40, max: 200 }), (given, tick) => {
      const moved = play(given, [{ tick }]);
      const { states } = play(given, []);
      expect(moved.states.findIndex((state, at) => state !== states[at])).toBe(-1);
      expect(moved.states).toHaveLength(states.length);
      expect(moved.corrections).toEqual([]);
    }),
    { seed: 8, numRuns: 15 },
  );
});

test('a room with no players plays the same after any moves and crashes', () => {
  const move = fc.record({
    tick: fc.integer({ min: 2, max: 250 }),
    crash: fc.boolean(),
    awayMs: fc.nat(300),
  });
  fc.assert(
    fc.property(fc.nat(), fc.array(move, { minLength: 1, maxLength: 5 }), (seed, moves) => {
      const given = { seed, rtts: [], checkpointMs: 250 };
      const { states } = play(
        given,
        moves.toSorted((a, b) => a.tick - b.tick),
      );
      expect(renumbered(states)).toEqual(renumbered(play(given, []).states));
    }),
    { seed: 8, numRuns: 20 },
  );
});

describe('messages', () => {
  const step = fc.oneof(
    fc.record({ sendLength: fc.constantFrom(0, 5, 2500) }),
    fc.record({ runMs: fc.integer({ min: 1, max: 250 }) }),
    fc.record({ awayMs: fc.nat(200) }),
  );

  function converse(seed, steps, crash) {
    const sim = simulate(meadow, {
      seed,
      checkpointMs: 200,
      network: { rttMs: 60, jitterMs: 20, loss: 0.2 },
    });
    const ann = sim.join();
    const echoes = [];
    ann.onMessage('echo', ({ n }) => echoes.push(n));
    sim.run(1000);
    let sent = 0;
    const call = (length) => ann.send('call', { n: sent++, pad: 'x'.repeat(length) });
    for (const { sendLength, runMs, awayMs } of steps) {
      if (sendLength !== undefined) call(sendLength);
      else if (runMs) sim.run(runMs);
      else sim.moveRoom({ awayMs, crash });
    }
    call(0);
    sim.run(5000);
    return { echoes, sent };
  }

  test('are neither lost nor repeated by any run of moves, under loss', () => {
    fc.assert(
      fc.property(fc.nat(), fc.array(step, { minLength: 10, maxLength: 40 }), (seed, steps) => {
        const { echoes, sent } = converse(seed, steps, false);
        expect(echoes).toEqual(Array.from({ length: sent }, (_, n) => n));
      }),
      { seed: 8, numRuns: 25 },
    );
  });

  test('keep their order across crashes, and those sent afterwards arrive', () => {
    fc.assert(
      fc.property(fc.nat(), fc.array(step, { minLength: 10, maxLength: 40 }), (seed, steps) => {
        const { echoes, sent } = converse(seed, steps, true);
        expect(echoes.filter((n, i) => n < echoes[i - 1])).toEqual([]);
        expect(echoes.at(-1)).toBe(sent - 1);
      }),
      { seed: 8, numRuns: 25 },
    );
  });
});

describe('a client', () => {
  const yard = defineGame({
    input: { run: t.int(-1, 1), shoot: t.press() },
    entities: {
      runner: entity({ x: t.float(), sawAt: t.float() }),
      stone: entity({ x: t.float() }),
      post: entity({ height: t.int(0, 9) }),
    },
    avatar: 'runner',
    actions: { shoot: {} },
  }).rules({
    onJoin: (room, player) => room.spawn('runner', {}, { owner: player }),
    move(me, { run, shoot }, { dt, act }) {
      me.x += 5 * run * dt;
      if (shoot) act('shoot', {});
    },
    actions: {
      shoot(_, shooter, __, { seen }) {
        shooter.sawAt = seen.all('runner')[0].x;
      },
    },
  });

  function watching(stones) {
    const sim = simulate(yard, { checkpointMs: 500, network: { rttMs: 60 } });
    for (let x = 0; x < stones; x++) sim.room.spawn('stone', { x });
    const [ann, bob] = [sim.join(), sim.join()];
    bob.hold({ run: 1 });
    sim.run(3100);
    const events = [];
    for (const type of ['runner', 'stone', 'post']) {
      ann.onAdd(type, ({ id }) => events.push(`add ${type} ${id}`));
      ann.onRemove(type, ({ id }) => events.push(`remove ${type} ${id}`));
    }
    ann.on('migrate', ({ wentBack }) => events.push(wentBack ? 'went back' : 'moved'));
    sim.run(20);
    events.length = 0;
    return { sim, ann, bob, events };
  }

  test('keeps a large world on screen through a move, and loses only what has gone', () => {
    const { sim, ann, bob, events } = watching(5000);
    sim.room.despawn(sim.room.get('stone', 7));
    sim.moveRoom();
    let longestStillMs = 0;
    for (let stillMs = 0, last, ms = 0; ms < 3000; ms += 50) {
      sim.run(50);
      const frame = ann.draw();
      const { x } = frame.get('runner', bob.me.id);
      stillMs = x === last ? stillMs + 50 : 0;
      longestStillMs = Math.max(longestStillMs, stillMs);
      last = x;
      expect(frame.get('stone', 5000)?.x).toBe(4999);
    }
    expect(events).toEqual(['moved', 'remove stone 7']);
    expect(longestStillMs).toBeLessThan(400);
    expect(bob.corrections).toEqual([]);
  });

  test('follows a room that has gone back, in which no id of the lost moment is given out again', () => {
    const { sim, ann, bob, events } = watching(0);
    const { id } = sim.room.spawn('stone');
    sim.run(200);
    const before = sim.avatarOf(bob).x;
    sim.moveRoom({ crash: true, awayMs: 2000 });
    expect(before - sim.avatarOf(bob).x).toBeGreaterThan(0);
    expect(before - sim.avatarOf(bob).x).toBeLessThan(5 * 0.5);
    const post = sim.room.spawn('post', { height: 3 });
    sim.run(1000);
    expect(post.id).toBeGreaterThan(id);
    expect(events.toSorted()).toEqual([
      `add post ${post.id}`,
      `add stone ${id}`,
      `remove stone ${id}`,
      'went back',
    ]);
    const from = ann.get('runner', bob.me.id).x;
    sim.run(1000);
    expect(ann.get('runner', bob.me.id).x - from).toBeCloseTo(5, 0);
    expect([bob.stats.interrupted, bob.corrections]).toEqual([false, []]);
  });

  test('whose shot was on its way during a move hits where it aimed', () => {
    const { sim, ann, bob } = watching(0);
    const aimedAt = ann.draw().get('runner', bob.me.id).x;
    ann.press('shoot');
    sim.run(20);
    sim.moveRoom();
    sim.run(1000);
    expect(sim.avatarOf(ann).sawAt).toBeCloseTo(aimedAt, 1);
  });

  test('plays on soon after a long move, though the room waited for another player', () => {
    const sim = simulate(yard);
    const [ann] = [20, 150].map((rttMs) => sim.join({ network: { rttMs } }));
    sim.run(1000);
    sim.moveRoom({ awayMs: 10_000 });
    // The wait for the other, and the 1.5 s that she had predicted.
    sim.run(2500);
    ann.hold({ run: 1 });
    sim.run(1000);
    expect(sim.avatarOf(ann).x).toBeGreaterThan(4);
  });

  test('that was frozen through a long move plays on too', () => {
    const sim = simulate(yard, { network: { rttMs: 60 } });
    const ann = sim.join();
    sim.run(1000);
    ann.freeze(9900);
    sim.moveRoom({ awayMs: 10_000 });
    sim.run(1000);
    ann.hold({ run: 1 });
    sim.run(1000);
    expect(sim.avatarOf(ann).x).toBeGreaterThan(4);
  });

  test('whose onJoin had not finished is told so by a crash, and one that was just let in stays', () => {
    const onJoin = (room, player) =>
      player.id === 3 ? new Promise(() => {}) : yard.rules.onJoin(room, player);
    const sim = simulate(yard.withRules({ onJoin }), { checkpointMs: 500 });
    sim.join();
    sim.run(700);
    const codes = [];
    for (const late of [sim.join(), sim.join()]) late.on('close', ({ code }) => codes.push(code));
    sim.moveRoom({ crash: true });
    expect([codes, sim.room.players.length]).toEqual([['timed-out'], 2]);
  });
});

test('a checkpoint that is copied over many ticks, while the room changes, is of one moment', () => {
  const crowded = () => {
    const { game, states } = recorded({ ...meadow, rules: { ...meadow.rules, onTick() {} } });
    const sim = simulate(game, { checkpointMs: 0 });
    for (let x = 0; x < 1200; x++) {
      const flower = sim.room.spawn('flower', { x });
      sim.room.schedule('wilt', { flower }, { inMs: (x * 7919) % 300 });
    }
    return { sim, states };
  };
  const unmoved = crowded();
  unmoved.sim.run(450);
  for (const [atMs, crash] of [
    [50, false],
    [190, true],
    [190, false],
    [260, true],
  ]) {
    const { sim, states } = crowded();
    sim.run(atMs);
    sim.moveRoom({ crash });
    while (states.length < unmoved.states.length) sim.run(4);
    const [got, wanted] = [states, unmoved.states].map((all) => (crash ? renumbered(all) : all));
    expect(got.findIndex((state, tick) => state !== wanted[tick])).toBe(-1);
  }
});
