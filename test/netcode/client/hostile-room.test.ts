/** A host is only another player, so whatever it sends must not harm a guest's page. */
import fc from 'fast-check';
import { BitWriter, MalformedError } from 'tautline/transport';
import { expect, test } from 'vitest';
import { definition, rules, start } from '../field-game.js';

/** A client that takes its payloads from the test, and counts the moves that they make it run. */
function guest() {
  const counts = { moves: 0 };
  const move = (...args) => ++counts.moves && rules.move(...args);
  const { sim, ann } = start({ game: definition.rules({ ...rules, move }), onError() {} });
  sim.join();
  const real = [];
  const { onPayload } = ann.connection;
  ann.connection.onPayload = (bytes, ...rest) => real.push(bytes) && onPayload(bytes, ...rest);
  for (const type of ['drone', 'door', 'post']) sim.room.spawn(type);
  sim.avatarOf(ann).position.x = 3;
  sim.run(300);
  let sequence = 1000;
  const feed = (bytes) => {
    try {
      return onPayload(bytes, sequence++, 1e6 + sim.now);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      return false;
    }
  };
  return { sim, ann, real, feed, counts };
}

test('no payload, random or a damaged real one, throws, hangs or fills the memory', () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  const payload = fc.oneof(
    fc.uint8Array({ maxLength: 1100, size: 'max' }),
    fc.tuple(fc.nat(), damage),
  );
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(payload, { minLength: 60, maxLength: 60 }), (payloads) => {
      const { sim, ann, real, feed, counts } = guest();
      const heapBefore = process.memoryUsage().heapUsed;
      counts.moves = 0;
      ann.link.blackout(10_000);
      for (const given of payloads) {
        const bytes = Array.isArray(given)
          ? given[1].reduce(
              (all, [at, byte]) => all.with(at % all.length, byte),
              real[given[0] % real.length],
            )
          : given;
        accepted += feed(bytes);
        sim.run(5);
        JSON.stringify([ann.draw().all('walker'), ann.all('drone'), ann.stats]);
      }
      // A snapshot can cost one replay and one catch-up, each of at most 4.5 s of ticks.
      expect(counts.moves).toBeLessThan(payloads.length * 2 * 270);
      expect(process.memoryUsage().heapUsed - heapBefore).toBeLessThan(64 * 2 ** 20);
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(accepted).toBeGreaterThan(200);
});

/** Written by hand from docs/protocol.md: a snapshot that says nothing but its tick. */
function emptySnapshot(tick) {
  const writer = new BitWriter();
  writer.bits(0b01, 2);
  writer.bits(tick, 32);
  writer.bits(0, 6 + 2);
  return writer.take();
}

test('snapshots beyond twice the rate are declined, however far they jump', () => {
  const { sim, ann, feed, counts } = guest();
  ann.link.blackout(10_000);
  counts.moves = 0;
  let accepted = 0;
  for (let i = 1; i <= 2000; i++) {
    accepted += feed(emptySnapshot(i * 1e6));
    sim.run(0.5);
    ann.draw();
  }
  // A burst of four seconds' worth, and then 60 in the second that this took.
  expect(accepted).toBeLessThanOrEqual(120 + 60);
  expect(accepted).toBeGreaterThan(100);
  expect(counts.moves).toBeLessThan(180 * 272);
});
