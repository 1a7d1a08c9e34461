import { expect, test } from 'vitest';
import { definition, field, rules, SEEDS, SPEED, start, trail } from '../field-game.js';

function perSecond(sim, read) {
  const before = read();
  sim.run(5000);
  return (read() - before) / 5;
}

test('an idle player sends a third of the packets, and costs observers nothing', () => {
  const { sim, ann, player } = start();
  const bob = sim.join();
  const alone = start();
  sim.run(3000);
  expect(perSecond(sim, () => ann.stats.packetsSent)).toBeCloseTo(20, -0.5);
  const bytesTo = (client) => () => client.stats.bytesReceived;
  expect(perSecond(sim, bytesTo(bob))).toBeCloseTo(perSecond(alone.sim, bytesTo(alone.ann)), -1.5);
  expect(player.stats.guessedTicks).toBe(0);

  ann.hold({ move: { x: 1, y: 0 } });
  expect(perSecond(sim, () => ann.stats.packetsSent)).toBeCloseTo(60, -0.5);
});

test('where the room would not wait, inputs are not held back', () => {
  const { sim, ann, player } = start({ game: field.with({ maxLateMs: 0 }) });
  expect(perSecond(sim, () => ann.stats.packetsSent)).toBeCloseTo(60, -0.5);
  expect(player.stats.guessedTicks).toBe(0);
});

test('the first step after idling reaches the room on its own tick, and is drawn smoothly', () => {
  for (const seed of SEEDS) {
    const { sim, ann, onServer, player } = start({ seed });
    const bob = sim.join();
    sim.run(2000);
    const seen = trail(() => bob.draw().get('walker', onServer.id).position);
    ann.hold({ move: { x: 1, y: 0 } });
    for (let frame = 0; frame < 60; frame++) {
      sim.run(1000 / 60);
      seen.onFrame();
      if (onServer.position.x > 0) expect(player.stats.lateMs).toBe(0);
    }
    expect(seen.points.at(-1).x).toBeGreaterThan(3);
    expect(Math.max(...seen.steps())).toBeLessThan((1.3 * SPEED) / 60);
  }
});

test('a stall that begins as an idle player sets off causes no correction', () => {
  for (const seed of SEEDS) {
    const { ann, play } = start({ seed });
    ann.link.stall(800);
    play(3000);
    expect(ann.corrections).toEqual([]);
  }
});

test('a hidden write to an idle avatar leaves no trace for observers', () => {
  const bytesSeen = (write) => {
    const { sim, onServer } = start();
    const bob = sim.join();
    sim.run(3000);
    write(onServer);
    return perSecond(sim, () => bob.stats.bytesReceived);
  };
  expect(bytesSeen((avatar) => avatar.ammo--)).toBe(bytesSeen(() => {}));
});

test('a player whom a rule carries is not idle', () => {
  const onTick = (room) => {
    for (const walker of room.all('walker')) walker.position.y += 1 / 60;
  };
  const { sim, player } = start({ game: definition.rules({ ...rules, onTick }) });
  const lateMs = Array.from({ length: 60 }, () => {
    sim.run(17);
    return player.stats.lateMs;
  });
  expect(Math.max(...lateMs)).toBe(0);
});
