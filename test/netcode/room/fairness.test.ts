/** What decides a fight must not be a player's ping, their place in the order of joining, or a held-back input. */
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';

const duel = defineGame({
  input: { run: t.int(-1, 1), fire: t.press(), aim: t.float() },
  entities: {
    hero: entity({ x: t.float(), health: t.int(0, 999), shield: t.effect(), stun: t.effect() }),
  },
  avatar: 'hero',
  actions: { shoot: { aim: t.float() } },
});

function fight(rules, rtts, settings = {}) {
  const game = duel.rules({
    onJoin: (room, owner) => room.spawn('hero', { health: 999 }, { owner }),
    move(me, { run, fire, aim }, { dt, act }) {
      if (me.stun.active || me.health === 0) return;
      me.x += 6 * run * dt;
      if (fire) act('shoot', { aim });
    },
    ...rules,
  });
  const sim = simulate(game.with(settings));
  const players = rtts.map((rttMs) => sim.join({ network: { rttMs } }));
  sim.run(2000);
  return { sim, players };
}

/** Keeps a client's packets from the room, while it still hears the room, until the result is called. */
function holdBack(client) {
  const { connection } = client;
  const held = [];
  connection.sendInput = (bytes) => held.push(bytes.slice());
  return () => {
    delete connection.sendInput;
    for (const bytes of held) connection.sendInput(bytes);
  };
}

describe('an effect, as rules see it,', () => {
  test.each([0, 100, 200])(
    'lasts from the call for just its time, at a round trip of %i ms',
    (rttMs) => {
      const hurtAt = [];
      const onTick = (room, { tick }) => {
        const [hero] = room.all('hero');
        if (tick < 150 || hero.shield.active) return;
        hurtAt.push(tick);
        hero.shield.start(500);
      };
      const { sim, players } = fight({ onTick }, [rttMs]);
      sim.run(900);
      sim.moveRoom();
      while (sim.room.tick < 245) sim.run(10);
      expect([hurtAt, players[0].corrections]).toEqual([[150, 180, 210, 240], []]);
    },
  );

  test('is extended and cancelled at once, while move has each change after its notice', () => {
    const { sim, players } = fight({}, [100]);
    const [ann] = players;
    const { stun } = sim.avatarOf(ann);
    ann.hold({ run: 1 });
    sim.run(500);
    stun.start(1000);
    stun.extend(500);
    expect([stun.active, stun.pending, Math.round(stun.remainingMs), ann.me.stun.active]).toEqual([
      true,
      false,
      1500,
      false,
    ]);
    sim.run(600);
    stun.cancel();
    expect([stun.active, ann.me.stun.active]).toEqual([false, true]);
    sim.run(400);
    expect([ann.me.stun.active, ann.corrections]).toEqual([false, []]);
  });
});

test('two who fire in the same tick both hit', () => {
  const shoot = (room, _, __, { seen }) =>
    Object.assign(room.get('hero', seen.all('hero')[0].id), { health: 0 });
  const { sim, players } = fight({ actions: { shoot } }, [60, 60]);
  for (const player of players) player.press('fire');
  sim.run(500);
  expect(players.map(({ me }) => me.health)).toEqual([0, 0]);
});

test('of three who want the same thing in one tick, each is first about as often', () => {
  const firsts = new Map();
  const shoot = (room, _, __, { player }) =>
    firsts.set(room.tick, firsts.get(room.tick) ?? player.id);
  const { sim, players } = fight({ actions: { shoot } }, [60, 60, 60]);
  for (let round = 0; round < 150; round++) {
    for (const player of players) player.press('fire');
    sim.run(50);
  }
  sim.run(200);
  expect(firsts.size).toBe(150);
  for (const id of [1, 2, 3])
    expect([...firsts.values()].filter((first) => first === id).length).toBeGreaterThan(35);
});

describe('a shot at where a runner is drawn', () => {
  function range(rttMs) {
    const misses = [];
    const shoot = (_, __, { aim }, { seen }) => misses.push(Math.abs(seen.all('hero')[0].x - aim));
    const { sim, players } = fight({ actions: { shoot } }, [rttMs, 30]);
    const [ann, bob] = players;
    bob.hold({ run: 1 });
    sim.run(1500);
    const fire = (times) => {
      for (let shot = 0; shot < times; shot++) {
        ann.hold({ aim: ann.draw().get('hero', bob.me.id).x });
        ann.press('fire');
        sim.run(107);
      }
    };
    return { sim, bob, misses, fire };
  }

  test.each([100, 250, 280])('hits at a round trip of %i ms', (rttMs) => {
    const { sim, misses, fire } = range(rttMs);
    fire(20);
    sim.run(500);
    expect([misses.length, Math.max(...misses) < 0.15]).toEqual([20, true]);
  });

  test('hits while the runner holds their inputs back, and while they catch up', () => {
    const { sim, bob, misses, fire } = range(60);
    const release = holdBack(bob);
    fire(7);
    release();
    fire(12);
    sim.run(500);
    expect([misses.length, Math.max(...misses) < 0.25]).toEqual([19, true]);
  });

  test('does not find them where they were before a teleport', () => {
    const { sim, bob, misses, fire } = range(100);
    sim.room.teleport(sim.avatarOf(bob), { x: -100 });
    fire(1);
    sim.run(500);
    expect(misses[0]).toBeGreaterThan(100);
  });
});

test.each([
  ['is lost, if its sender has been stunned since', true, 0],
  ['counts otherwise', false, 1],
])('a shot that is held back %s', (_, isStunned, count) => {
  let shots = 0;
  const { sim, players } = fight({ actions: { shoot: () => shots++ } }, [60]);
  const [ann] = players;
  const release = holdBack(ann);
  ann.press('fire');
  sim.run(150);
  sim.avatarOf(ann)[isStunned ? 'stun' : 'shield'].start(3000);
  sim.run(400);
  release();
  sim.run(500);
  expect(shots).toBe(count);
});

test("an effect that one avatar's move starts is seen by the others on the next tick, whoever joined first", () => {
  const seenAt = new Map();
  const move = (me, _, { tick, world, replaying }) => {
    if (tick === 90) me.shield.start(500);
    const [other] = world.all('hero');
    if (other?.shield.active && !replaying && !seenAt.has(me.id)) seenAt.set(me.id, tick);
  };
  fight({ move }, [40, 40]);
  expect([...seenAt.values()]).toEqual([91, 91]);
});

describe('late shots, where the action starts a cooldown,', () => {
  function shotsOf(presses, apartMs) {
    let shots = 0;
    const shoot = (_, me) => ++shots && me.stun.start(200, { inMs: 0 });
    const { sim, players } = fight({ actions: { shoot } }, [60]);
    const release = holdBack(players[0]);
    for (let press = 0; press < presses; press++) {
      players[0].press('fire');
      sim.run(apartMs);
    }
    release();
    sim.run(1000);
    return shots;
  }

  test('all count if they were further apart than that', () => {
    expect(shotsOf(3, 250)).toBe(3);
  });

  test('come no faster for having been held back', () => {
    // At 0, 300 and 600 ms.
    expect(shotsOf(5, 150)).toBe(3);
  });
});

test('a late input whose action a new effect has changed does the other', () => {
  const aims = [];
  const actions = { shoot: () => aims.push('shoot'), bash: () => aims.push('bash') };
  const game = defineGame({
    input: { fire: t.press() },
    entities: { hero: entity({ shield: t.effect() }) },
    avatar: 'hero',
    actions: { shoot: {}, bash: {} },
  }).rules({
    onJoin: (room, owner) => room.spawn('hero', {}, { owner }),
    move: (me, { fire }, { act }) => fire && act(me.shield.active ? 'bash' : 'shoot', {}),
    actions,
  });
  const sim = simulate(game);
  const ann = sim.join();
  sim.run(1500);
  const release = holdBack(ann);
  ann.press('fire');
  sim.run(150);
  sim.avatarOf(ann).shield.start(3000);
  sim.run(100);
  release();
  sim.run(500);
  expect(aims).toEqual(['bash']);
});

test.each([5, 10])(
  'a shot at a round trip of 250 ms hits what is updated %i times a second',
  (updateRate) => {
    const misses = [];
    const game = defineGame({
      input: { fire: t.press(), aim: t.float() },
      entities: { hero: entity({}), deer: entity({ x: t.float() }, { updateRate }) },
      avatar: 'hero',
      actions: { shoot: { aim: t.float() } },
    }).rules({
      onCreate: (room) => room.spawn('deer'),
      onJoin: (room, owner) => room.spawn('hero', {}, { owner }),
      onTick(room, { dt }) {
        room.all('deer')[0].x += 8 * dt;
      },
      move: (_, { fire, aim }, { act }) => fire && act('shoot', { aim }),
      actions: {
        shoot: (_, __, { aim }, { seen }) => misses.push(Math.abs(seen.all('deer')[0].x - aim)),
      },
    });
    const sim = simulate(game, { network: { rttMs: 250 } });
    const ann = sim.join();
    sim.run(3000);
    for (let shot = 0; shot < 15; shot++) {
      ann.hold({ aim: ann.draw().all('deer')[0].x });
      ann.press('fire');
      sim.run(207);
    }
    sim.run(500);
    expect([misses.length, Math.max(...misses) < 0.15]).toEqual([15, true]);
  },
);
