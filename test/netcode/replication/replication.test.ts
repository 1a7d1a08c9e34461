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
