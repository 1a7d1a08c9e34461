import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';

const RADIUS = 30;
const count = t.int(0, 999);
const fields = {
  x: t.float({ precision: 0.25 }),
  y: t.float({ precision: 0.25, min: 0, max: 200 }),
  team: t.int(0, 1),
  secret: count.ownerOnly(),
  aim: t.angle().ownerOnly(),
  ping: count.skipOwner(),
  born: count.initialOnly(),
  label: t.text(200),
  items: t.list(count, 5),
  next: t.ref('near'),
  glow: t.effect(),
};
const TYPES = {
  pawn: {},
  always: {},
  slow: { updateRate: 2, priority: 0.1 },
  near: { relevancy: { radius: RADIUS, hysteresis: 0 } },
  mine: { relevancy: 'owner' },
  ally: {},
  nearAlly: { relevancy: { radius: RADIUS, hysteresis: 0 }, updateRate: 10 },
};
const NAMES = Object.keys(TYPES);
const isAlly = (it, player) => it.team === player.id % 2;

function gameOf(replication, onTick) {
  const entities = Object.fromEntries(NAMES.map((name) => [name, entity(fields, TYPES[name])]));
  return defineGame({ replication, input: {}, entities, avatar: 'pawn' }).rules({
    onJoin: (room, player) => room.spawn('pawn', {}, { owner: player }),
    move() {},
    onTick,
    relevant: { ally: isAlly, nearAlly: isAlly },
  });
}

const summary = ({ aim, next, items, glow, ...rest }) => ({
  ...rest,
  aim: aim === undefined ? aim : Math.round(10 * aim) + 0,
  next: next?.id,
  items: [...items],
  glow: glow.active,
});

/** What a player may see, worked out from the room's own state. */
function shareOf(room, player, eye) {
  const sees = (type, it) => {
    const isNear = Math.hypot(it.x - eye.x, it.y - eye.y) <= RADIUS;
    const rules = {
      near: isNear,
      mine: false,
      ally: isAlly(it, player),
      nearAlly: isNear && isAlly(it, player),
    };
    return room.ownerOf(it) === player || (rules[type] ?? true);
  };
  return NAMES.map((type) =>
    room
      .all(type)
      .filter((it) => sees(type, it))
      .map((it) => ({
        ...summary(it),
        ...(room.ownerOf(it) === player
          ? { ping: undefined }
          : { secret: undefined, aim: undefined }),
        next: it.next && sees('near', it.next) ? it.next.id : undefined,
      })),
  );
}

function play(replication, seed, network, steps) {
  const walkers = new Map();
  const game = gameOf(replication, () => {
    for (const [it, pace] of walkers) {
      it.x = ((it.x + pace + 100) % 100) + 0;
      it.y = (it.y + 0.25) % 50;
      it.aim = (Math.round(10 * it.aim + 1) % 30) / 10;
    }
  });
  const sim = simulate(game, { seed, network });
  const { room } = sim;
  const seats = [];
  const join = () => {
    const client = sim.join();
    const seat = {
      client,
      player: sim.playerOf(client),
      eye: sim.avatarOf(client),
      told: new Map(),
    };
    for (const type of NAMES) {
      client.onAdd(type, ({ id, label }) => seat.told.set(id, label));
      client.onChange(type, ({ id, label }) => seat.told.has(id) && seat.told.set(id, label));
      client.onRemove(type, ({ id }) => expect(seat.told.delete(id)).toBe(true));
    }
    seats.push(seat);
  };
  join();

  for (const [deed, pick, value, pauseMs] of steps) {
    const one = (list, index = pick) => list[index % list.length];
    const seat = one(seats, value);
    const type = one(NAMES.slice(1));
    const things = NAMES.slice(1).flatMap((name) => room.all(name));
    const any = one([...room.all('pawn'), ...things]);
    const thing = one(things) ?? room.spawn(type);
    const values = { x: value % 100, born: value, secret: pick, team: value % 2 };
    const deeds = {
      spawn: () => room.spawn(type, values, { owner: pick % 3 ? undefined : seat.player }),
      crowd: () =>
        Array.from({ length: value < 60 ? 300 : 12 }, () =>
          room.spawn(type, { label: 'x'.repeat(pick % 60) }),
        ),
      despawn: () => seats.some(({ eye }) => eye === thing) || room.despawn(thing),
      write: () =>
        Object.assign(any, { [one(['secret', 'ping'], value)]: value, label: String(value) }),
      team: () => Object.assign(any, { team: 1 - any.team }),
      list: () => (any.items.length < 5 ? any.items.push(value) : any.items.shift()),
      refer: () => Object.assign(any, { next: one(room.all('near'), value) ?? null }),
      effect: () => (value % 2 ? any.glow.start(Number.POSITIVE_INFINITY) : any.glow.cancel()),
      walk: () => walkers.set(any, ((value % 9) - 4) / 4),
      stop: () => walkers.delete(any),
      jump: () => room.teleport(any, { x: value % 100 }),
      give: () => room.setOwner(thing, pick % 4 ? seat.player : undefined),
      look: () => seat.player.lookFrom(Object.assign(seat, { eye: thing }).eye),
      join: () => seats.length < 3 && join(),
      blackout: () => seat.client.link.blackout(value),
    };
    deeds[deed]();
    sim.run(pauseMs);
  }
  walkers.clear();
  sim.run(6000);

  return seats.map(({ client, player, eye, told }) => {
    const seen = NAMES.map((type) => client.all(type).map(summary));
    expect(seen).toEqual(shareOf(room, player, eye));
    expect(NAMES.map((type) => client.draw().all(type).map(summary))).toEqual(seen);
    expect(told).toEqual(new Map(seen.flat().map(({ id, label }) => [id, label])));
    expect(client.stats.packetsMalformed).toBe(0);
    return seen;
  });
}

test('after any changes, over any network, each client has exactly what it may see, by push and by polling', () => {
  const upTo = (max) => fc.integer({ min: 0, max }).map((percent) => percent / 100);
  const network = fc.record({
    rttMs: fc.nat(300),
    jitterMs: fc.nat(50),
    loss: upTo(35),
    duplication: upTo(30),
    reordering: upTo(30),
    reorderMs: fc.nat(300),
    bytesPerSecond: fc.constantFrom(20_000, Number.POSITIVE_INFINITY),
  });
  const deeds =
    'spawn spawn spawn crowd despawn write write team list refer effect walk walk stop jump give look join blackout';
  const step = fc.tuple(
    fc.constantFrom(...deeds.split(' ')),
    fc.nat(999),
    fc.nat(999),
    fc.nat(120),
  );
  fc.assert(
    fc.property(fc.nat(), network, fc.array(step, { minLength: 20, maxLength: 80 }), (...given) => {
      expect(play('poll', ...given)).toEqual(play('push', ...given));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each(['always', 'near'])(
  'at no moment does a client hold a place that a moving %s entity never had',
  (type) => {
    fc.assert(
      fc.property(
        fc.nat(),
        fc.nat(900),
        fc.array(fc.integer({ min: -200, max: 200 }), { minLength: 8 }),
        (seed, rttMs, paces) => {
          const had = new Set([0]);
          let runner;
          const game = gameOf('push', (room, { tick }) => {
            runner ??= room.spawn(type);
            runner.x += paces[(tick >> 6) % paces.length] / 4;
            room.all('pawn')[0].x = runner.x + (tick % 200 < 190 ? 0 : 100);
            had.add(runner.x);
          });
          const sim = simulate(game, {
            seed,
            network: { rttMs, jitterMs: 30, loss: 0.2, burstLoss: 0.01, burstLength: 20 },
          });
          const ann = sim.join();
          const held = [];
          ann.onChange(type, ({ x }) => held.push(x));
          sim.run(10_000);
          expect(held.filter((x) => !had.has(x))).toEqual([]);
        },
      ),
      { seed: 1, numRuns: 25 },
    );
  },
);
