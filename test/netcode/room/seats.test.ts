import { describe, expect, test } from 'vitest';
import { closeOf, open, spawnHero } from './tavern.js';

function seated(options) {
  const log = [];
  const note =
    (what) =>
    (_, { id, isAway }, more) =>
      log.push([what, id, more?.reason ?? isAway].join(' '));
  const { sim, errors } = open(
    {
      onJoin(room, player) {
        log.push(`join ${player.id}`);
        spawnHero(room, player, 40);
        room.spawn('purse', { coins: player.id }, { owner: player });
      },
      onAway: note('away'),
      onReturn: note('return'),
      onLeave: note('leave'),
      messages: { say: (_, player, message) => player.send('said', message) },
    },
    options,
  );
  const ann = sim.join({ account: 'ann' });
  sim.run(500);
  return { sim, ann, log, errors };
}

describe('a page that is reloaded', () => {
  test('has the same avatar and view, gets the messages that it missed, and plays on', () => {
    const { sim, ann, log } = seated({ network: { rttMs: 80, loss: 0.1 } });
    const { id } = sim.room.spawn('mug', { x: 3 });
    ann.hold({ run: 1 });
    ann.send('say', { n: 1 });
    sim.run(1000);
    ann.closePage();
    sim.playerOf(ann).send('said', { n: 2 });
    sim.run(9000);

    const again = sim.reload(ann);
    const heard = [];
    again.onMessage('said', ({ n }) => heard.push(n));
    again.send('say', { n: 3 });
    sim.run(1000);
    expect([again.playerId, again.me.id, again.me.gold]).toEqual([ann.playerId, ann.me.id, 40]);
    expect([again.all('mug'), again.all('purse').length]).toEqual([[{ id, x: 3 }], 1]);
    expect(heard).toEqual([2, 3]);
    expect(log).toEqual(['join 1', 'away 1 true', 'return 1 false']);

    const from = again.me.x;
    again.hold({ run: 1 });
    sim.run(1000);
    again.hold({ run: 0 });
    sim.run(1000);
    expect(sim.avatarOf(again).x - from).toBeCloseTo(5, 0);
    expect(again.corrections).toEqual([]);
  });

  test('leaves its avatar standing, not walking on its last input', () => {
    const { sim, ann } = seated();
    ann.hold({ run: 1 });
    sim.run(1000);
    ann.closePage();
    sim.run(3000);
    expect(sim.avatarOf(ann).x).toBeLessThanOrEqual(ann.me.x);
    expect(sim.playerOf(ann).stats).toMatchObject({ lateMs: 0, guessedTicks: 0 });
  });

  test('is waited for 10 s in all, wherever the room goes, and is then a newcomer', () => {
    const { sim, ann, log } = seated();
    sim.room.keepOpen(Infinity);
    ann.closePage();
    sim.run(6000);
    sim.moveRoom();
    sim.run(3900);
    expect(sim.room.players).toMatchObject([{ id: 1, isAway: true }]);
    sim.run(200);
    expect(sim.reload(ann).playerId).toBe(2);
    expect(log).toEqual(['join 1', 'away 1 true', 'leave 1 left', 'join 2']);
  });

  test('finds its seat after a crash of the room', () => {
    const { sim, ann } = seated({ checkpointMs: 500 });
    const second = sim.reload(ann);
    sim.run(100);
    sim.moveRoom({ crash: true });
    sim.run(1000);
    expect([closeOf(second), second.me.id]).toEqual([undefined, ann.me.id]);
  });

  test('is not waited for with a rejoinMs of 0', () => {
    const { ann, log } = seated({ settings: { rejoinMs: 0 } });
    ann.closePage();
    expect(log).toEqual(['join 1', 'leave 1 left']);
  });
});

test('a player is away after 3 s of silence, and back when they are heard', () => {
  const { sim, ann, log } = seated();
  ann.link.blackout(5000);
  sim.run(2900);
  expect(log).toEqual(['join 1']);
  sim.run(300);
  expect(log).toEqual(['join 1', 'away 1 true']);
  sim.run(2500);
  expect(log).toEqual(['join 1', 'away 1 true', 'return 1 false']);
});

test('nobody is away because the room has stood still, or has migrated', () => {
  const { sim, log } = seated();
  sim.slowRoom({ wakeEveryMs: 8000 });
  sim.run(100);
  sim.slowRoom({});
  sim.run(10_000);
  sim.moveRoom({ awayMs: 8000 });
  sim.run(5000);
  expect(log).toEqual(['join 1']);
});

describe('an account', () => {
  test('whose connection has died takes its seat back in a full, locked room', () => {
    const { sim, ann, log } = seated({ settings: { maxPlayers: 1 } });
    sim.room.lock();
    ann.link.blackout(60_000);
    sim.run(3500);
    expect(() => sim.join({ account: 'bob' })).toThrow('takes no new players');
    const again = sim.join({ account: 'ann' });
    sim.run(40_000);
    expect([again.me.id, closeOf(again)]).toEqual([ann.me.id, undefined]);
    expect(closeOf(ann)).toMatch(/^refused: This player has come back on another connection/);
    expect(log).toEqual(['join 1', 'away 1 true', 'return 1 false']);
  });

  test('that is playing is a second player, and so is anyone with no account', () => {
    const { sim } = seated();
    const nameless = sim.join();
    sim.run(300);
    nameless.closePage();
    expect(sim.join({ account: 'ann' }).playerId).toBe(3);
    expect(() => sim.join()).toThrow('is full');
  });

  test('that has taken its seat back cannot lose it to its old page', () => {
    const { sim, ann } = seated();
    ann.closePage();
    const second = sim.join({ account: 'ann' });
    sim.run(300);
    expect([second.playerId, sim.reload(ann).playerId, closeOf(second)]).toEqual([1, 2, undefined]);
  });
});

test("a client's totals and its interceptor outlast a migration", () => {
  const { sim, ann } = seated();
  let packets = 0;
  ann.intercept((pass) => pass(1e6 + sim.now, packets++));
  const before = ann.stats.packetsSent;
  sim.moveRoom();
  sim.run(400);
  expect(ann.stats.packetsSent).toBeGreaterThan(before);
  packets = 0;
  sim.run(400);
  expect(packets).toBeGreaterThan(10);
});

test("a seat that is taken back has authenticate's new answer", () => {
  const seen = [];
  const { sim } = open({ onReturn: (_, { auth }) => seen.push(auth.rank) });
  const first = sim.join({ auth: { account: 'ann', rank: 1 } });
  sim.run(500);
  first.closePage();
  sim.run(500);
  sim.join({ auth: { account: 'ann', rank: 2 } });
  expect(seen).toEqual([2]);
});

test.each([
  ['dies', 60_000, ['join 0', 'leave 40', 'join 40']],
  ['is heard again', 1500, ['join 0', 'join 0']],
])('a join waits for a seat of its account that has gone quiet, and then %s', (_, ms, wanted) => {
  const log = [];
  let saved = 0;
  const { sim } = open({
    onJoin(room, player) {
      log.push(`join ${saved}`);
      spawnHero(room, player, 40);
    },
    onLeave(_, { avatar }) {
      saved = avatar.gold;
      log.push(`leave ${saved}`);
    },
  });
  const first = sim.join({ account: 'ann' });
  sim.run(500);
  first.link.blackout(ms);
  sim.run(1000);
  const second = sim.join({ account: 'ann' });
  expect(log).toEqual(['join 0']);
  sim.run(3000);
  expect([log, second.hasAvatar]).toEqual([wanted, true]);
});
