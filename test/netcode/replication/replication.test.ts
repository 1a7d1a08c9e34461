import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';

const game = defineGame({
  input: {},
  entities: {
    pawn: entity({
      count: t.int(0, 999),
      secret: t.int(0, 999).ownerOnly(),
      ping: t.int(0, 999).skipOwner(),
    }),
    crate: entity({
      count: t.int(0, 999),
      secret: t.int(0, 999).ownerOnly(),
      ping: t.int(0, 999).skipOwner(),
      place: t.vec2({ precision: 1 }),
      label: t.text(200),
      next: t.ref('crate'),
    }),
  },
  avatar: 'pawn',
}).rules({
  onJoin: (room, player) => room.spawn('pawn', {}, { owner: player }),
  move() {},
});

const summary = ({ id, count, secret, ping, place, label, next }) => ({
  id,
  count,
  secret,
  ping,
  place: place && { ...place },
  label,
  next: next?.id,
});

function expectToSeeItsShare(sim, client) {
  for (const type of ['pawn', 'crate']) {
    const expected = sim.room.all(type).map((it) => {
      const hidden = sim.room.ownerOf(it) === sim.playerOf(client) ? 'ping' : 'secret';
      return { ...summary(it), [hidden]: undefined };
    });
    expect(client.all(type).map(summary)).toEqual(expected);
    expect(client.draw().all(type).map(summary)).toEqual(expected);
  }
  expect(client.stats.packetsMalformed).toBe(0);
}

test('after any changes, over any network, each client ends with exactly what it may see', () => {
  const upTo = (max) => fc.double({ min: 0, max, noNaN: true });
  const network = fc.record({
    rttMs: fc.nat(300),
    jitterMs: fc.nat(50),
    loss: upTo(0.4),
    duplication: upTo(0.3),
    reordering: upTo(0.4),
    reorderMs: fc.nat(300),
    bytesPerSecond: fc.constantFrom(15_000, Number.POSITIVE_INFINITY),
  });
  const deeds = [
    'spawn',
    'spawn',
    'many',
    'despawn',
    'count',
    'secret',
    'ping',
    'place',
    'label',
    'next',
    'join',
    'blackout',
  ];
  const step = fc.tuple(fc.constantFrom(...deeds), fc.nat(999), fc.nat(999), fc.nat(60));
  fc.assert(
    fc.property(
      fc.nat(),
      network,
      fc.array(step, { maxLength: 80, size: 'max' }),
      (seed, network, steps) => {
        const sim = simulate(game, { seed, network });
        const { room } = sim;
        const clients = [sim.join()];
        for (const [deed, pick, value, pauseMs] of steps) {
          const one = (list, index = pick) => list[index % list.length];
          const crate = one(room.all('crate')) ?? room.spawn('crate');
          if (deed === 'spawn')
            room.spawn('crate', { secret: value }, { owner: one(room.players) });
          if (deed === 'many')
            for (let i = 0; i < 10; i++) room.spawn('crate', { label: 'x'.repeat(value % 200) });
          if (deed === 'despawn') room.despawn(crate);
          if (['count', 'secret', 'ping'].includes(deed))
            one([crate, ...room.all('pawn')])[deed] = value;
          if (deed === 'place') crate.place.x = value;
          if (deed === 'label') crate.label = String(value);
          if (deed === 'next') crate.next = one(room.all('crate'), value);
          if (deed === 'join' && clients.length < 3) clients.push(sim.join());
          if (deed === 'blackout') one(clients).link.blackout(value);
          sim.run(pauseMs);
        }
        sim.run(12_000);
        for (const client of clients) expectToSeeItsShare(sim, client);
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

/** The bytes of every snapshot that Bob gets in a second in which `change` runs on each tick. */
function snapshotsOf(change, crates = 1) {
  const sim = simulate(game);
  const [ann, bob] = [sim.join(), sim.join()];
  const [crate] = Array.from({ length: crates }, () =>
    sim.room.spawn('crate', {}, { owner: sim.playerOf(ann) }),
  );
  sim.run(5000);
  const payloads = [];
  const { onPayload } = bob.connection;
  bob.connection.onPayload = (bytes, ...rest) => payloads.push(bytes) && onPayload(bytes, ...rest);
  for (let tick = 0; tick < 60; tick++) {
    change(crate, tick);
    sim.run(1000 / 60);
  }
  return payloads;
}

const sizeOf = (payloads) => payloads.reduce((sum, { length }) => sum + length, 0);

test('a hidden field leaves no trace on the wire, and an equal value marks nothing', () => {
  const quiet = snapshotsOf(() => {});
  expect(snapshotsOf((crate, tick) => Object.assign(crate, { secret: tick }))).toEqual(quiet);
  expect(snapshotsOf((crate) => Object.assign(crate, { count: 0, place: { x: 0, y: 0 } }))).toEqual(
    quiet,
  );
  expect(
    sizeOf(snapshotsOf((crate, tick) => Object.assign(crate, { count: tick }))),
  ).toBeGreaterThan(sizeOf(quiet));
});

test('entities that do not change cost no bytes', () => {
  const change = (crate, tick) => Object.assign(crate, { count: tick });
  expect(sizeOf(snapshotsOf(change, 5000))).toBe(sizeOf(snapshotsOf(change, 1)));
});

test('a reference is null once its target has gone, and never leads to another', () => {
  const sim = simulate(game, { network: { rttMs: 50 } });
  const ann = sim.join();
  const target = sim.room.spawn('crate', { count: 7 });
  const holder = sim.room.spawn('crate', { next: target });
  sim.run(500);
  expect(ann.get('crate', holder.id).next.count).toBe(7);
  sim.room.despawn(target);
  sim.room.spawn('crate', { count: 8 });
  sim.run(10_000);
  expect([holder.next, ann.get('crate', holder.id).next]).toEqual([null, null]);
});

test('what a client holds cannot be written', () => {
  const sim = simulate(game);
  const ann = sim.join();
  sim.room.spawn('crate');
  sim.run(500);
  for (const held of [ann.me, ann.all('crate')[0], ann.draw().all('crate')[0].place]) {
    expect(() => Object.assign(held, { count: 1, x: 1 })).toThrow(TypeError);
  }
});

test('damaged snapshots and reports never throw, and a dropped one changes nothing', () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255), fc.nat(3)), {
    minLength: 30,
    maxLength: 30,
  });
  let dropped = 0;
  fc.assert(
    fc.property(damage, fc.boolean(), (changes, isDown) => {
      const sim = simulate(game, { network: { rttMs: 40 } });
      const ann = sim.join();
      sim.join();
      const crate = sim.room.spawn('crate');
      sim.run(300);
      const end = isDown ? ann.link.server : ann.link.client;
      const { send } = end;
      for (const [index, byte, cut] of changes) {
        // Past the packet's own header, so that it is the netcode that must notice.
        end.send = (packet) => {
          end.send = send;
          send(
            packet.length > 8
              ? packet.with(8 + (index % (packet.length - 8)), byte)
              : packet.slice(cut),
          );
        };
        crate.label = String(index);
        sim.room.spawn('crate', { next: crate });
        sim.run(34);
        ann.draw().all('crate').map(summary);
      }
      dropped += ann.stats.packetsMalformed + sim.playerOf(ann).stats.packetsMalformed;
    }),
    { seed: 1, numRuns: 150 },
  );
  expect(dropped).toBeGreaterThan(500);
});
