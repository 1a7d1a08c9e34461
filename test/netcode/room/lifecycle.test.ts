import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from 'tautline';
import { simulate } from 'tautline/testing';
import { describe, expect, test } from 'vitest';
import { breathe, closeOf, open, plainRules, query, spawnHero, tavern } from './tavern.js';

describe('an async onJoin', () => {
  test('keeps all state and messages from its player, while the room ticks on for the others', async () => {
    const lookup = query();
    const { sim } = open({
      async onJoin(room, player) {
        player.send('said', { n: 1 });
        if (player.id > 1) await lookup.promise;
        spawnHero(room, player, 40);
        room.spawn('purse', { coins: 7 }, { owner: player });
        room.broadcast('said', { n: 2 });
      },
    });
    const ann = sim.join();
    await sim.settle();
    const bob = sim.join();
    const heard = [];
    bob.onMessage('said', ({ n }) => heard.push(n));
    ann.hold({ run: 1 });
    sim.run(2000);
    expect(ann.me.x).toBeGreaterThan(8);
    expect([bob.all('hero'), heard, sim.room.players.length]).toEqual([[], [], 1]);

    lookup.answer();
    await sim.runAsync(500);
    expect([bob.me.gold, bob.all('hero').length, heard]).toEqual([40, 2, [1, 2]]);
    expect(bob.all('purse')).toMatchObject([{ coins: 7 }]);
  });

  test('sends its player what they came to own while it waited', async () => {
    const lookup = query();
    const { sim } = open({
      async onJoin(room, player) {
        room.spawn('purse', { coins: 7 }, { owner: player });
        await lookup.promise;
      },
    });
    const ann = sim.join();
    sim.run(500);
    lookup.answer();
    await sim.runAsync(500);
    expect(ann.all('purse')).toMatchObject([{ coins: 7 }]);
  });

  test('counts each of a burst in turn, and not one who is then refused', async () => {
    const counts = [];
    const { sim } = open({
      async onJoin(room, player) {
        await sleep(player.account === 'banned' ? 20 : 1);
        if (player.account === 'banned') throw new Refusal('No.');
        spawnHero(room, player);
        counts.push(room.players.length);
      },
    });
    for (const account of ['banned', 'ann', 'bob']) sim.join({ account });
    await sim.settle();
    expect(counts).toEqual([1, 2]);
  });

  test.each([
    ['a Refusal', new Refusal('You are banned.'), 'refused: You are banned.', 0],
    [
      'any other error',
      new Error('password hunter2'),
      /^refused: The game's onJoin rule failed/,
      1,
    ],
  ])(
    'that throws %s refuses its player, and takes back what they own',
    async (_, error, told, reports) => {
      const left = [];
      const { sim, errors } = open({
        async onJoin(room, player) {
          spawnHero(room, player);
          room.schedule('pour', {}, { inMs: 100, owner: player });
          await sleep(1);
          if (player.id === 2) throw error;
        },
        onLeave: (_, { id }) => left.push(id),
        jobs: { pour: () => left.push('poured') },
      });
      const [, bob] = [sim.join(), sim.join()];
      await sim.runAsync(500);
      expect(closeOf(bob)).toMatch(told);
      expect(closeOf(bob)).not.toContain('hunter2');
      expect([bob.all('hero'), sim.room.all('hero').length, left]).toEqual([[], 1, ['poured']]);
      expect(errors).toHaveLength(reports);
    },
  );

  test('that overruns its time limit refuses its player, who can then be given nothing', async () => {
    const lookup = query();
    const { sim, errors } = open(
      {
        onCreate: (room) => room.keepOpen(Infinity),
        onJoin: (room, player) => lookup.promise.then(() => spawnHero(room, player)),
      },
      { settings: { ruleTimeoutMs: 2000 } },
    );
    const ann = sim.join();
    sim.run(1900);
    expect(closeOf(ann)).toBeUndefined();
    sim.run(200);
    expect(closeOf(ann)).toMatch(/^refused/);
    lookup.answer();
    await breathe();
    expect(sim.room.all('hero')).toEqual([]);
    expect(errors).toEqual([
      expect.stringContaining('did not finish in 2000 ms'),
      expect.stringContaining('is not in this room'),
    ]);
  });

  test('is followed by onLeave if its player goes meanwhile, and by their early messages if not', async () => {
    const [log, lookup] = [[], query()];
    const { sim } = open({
      onJoin: (_, { id }) => lookup.promise.then(() => log.push(`joined ${id}`)),
      onLeave: (_, { id }, { reason }) => log.push(`${reason} ${id}`),
      messages: { say: (_, { id }, { n }) => log.push(`${id} said ${n}`) },
    });
    const [ann, bob] = [sim.join(), sim.join()];
    bob.send('say', { n: 5 });
    ann.leave();
    sim.run(500);
    expect(log).toEqual([]);
    lookup.answer();
    await sim.settle();
    expect(log).toEqual(['joined 1', 'joined 2', 'left 1', '2 said 5']);
  });
});

describe('an async onCreate', () => {
  test('comes before any tick or onJoin', async () => {
    const [log, map] = [[], query()];
    const { sim } = open({
      onCreate: () => map.promise.then(() => log.push('created')),
      onJoin: () => log.push('joined'),
      onTick: (_, { tick }) => tick === 1 && log.push('ticked'),
    });
    sim.join();
    sim.run(1000);
    map.answer();
    await sim.runAsync(100);
    expect(log).toEqual(['created', 'joined', 'ticked']);
    expect(sim.overloads).toEqual([]);
  });

  test('that throws refuses those who wait and those who come, with no other rule', async () => {
    const log = [];
    const { sim } = open({
      onCreate: () => sleep(1).then(() => Promise.reject(new Refusal('There is no such map.'))),
      onJoin: () => log.push('joined'),
      onClose: () => log.push('closed'),
    });
    const ann = sim.join();
    await sim.runAsync(200);
    expect([closeOf(ann), log]).toEqual(['refused: There is no such map.', []]);
    expect(() => sim.join()).toThrow('There is no such map.');
  });
});

describe('onLeave', () => {
  test.each([
    ['left', ({ ann }) => ann.leave(), /^closed/],
    ['timed-out', ({ ann }) => ann.link.blackout(60_000), /^timed-out/],
    ['kicked', ({ sim, ann }) => sim.playerOf(ann).kick('Out.'), 'refused: Out.'],
    ['room-closed', ({ sim }) => sim.room.close('Time.'), 'room-closed: Time.'],
  ])('is told %s, and reads the avatar until it has finished', async (wanted, end, told) => {
    const saved = [];
    const { sim } = open({
      onJoin: (room, player) => spawnHero(room, player, 40),
      async onLeave(room, player, { reason }) {
        await sleep(1);
        saved.push([reason, player.avatar.gold, room.players.length]);
      },
    });
    const ann = sim.join();
    sim.run(500);
    end({ sim, ann });
    await sim.runAsync(31_000);
    expect([saved, sim.room.all('hero')]).toEqual([[[wanted, 40, 0]], []]);
    expect(closeOf(ann)).toMatch(told);
  });

  test("is waited for by the same account's next onJoin, and by no other", async () => {
    const [log, write] = [[], query()];
    const { sim } = open({
      onJoin: (_, { account }) => log.push(`load ${account}`),
      onLeave: (_, { account }) => write.promise.then(() => log.push(`saved ${account}`)),
    });
    sim.join({ account: 'ann' }).leave();
    sim.join({ account: 'ann' });
    sim.join({ account: 'bob' });
    sim.run(500);
    write.answer();
    await sim.settle();
    expect(log).toEqual(['load ann', 'load bob', 'saved ann', 'load ann']);
  });

  test('that never finishes holds the avatar and the account for its time limit only', () => {
    const { sim, errors } = open({ onLeave: () => query().promise });
    sim.join({ account: 'ann' }).leave();
    const again = sim.join({ account: 'ann' });
    sim.run(9900);
    expect(again.hasAvatar).toBe(false);
    sim.run(500);
    expect([again.hasAvatar, sim.room.all('hero').length]).toEqual([true, 1]);
    expect(errors).toEqual([expect.stringMatching(/^onLeave .* did not finish in 10000 ms/)]);
  });

  test('finds a kicked player gone at once, with a seat free and their messages unheard', () => {
    const counts = [];
    function say(room, player) {
      player.kick('Out.');
      counts.push(room.players.length);
    }
    const { sim } = open({ onLeave: () => query().promise, messages: { say } });
    const [ann] = [sim.join(), sim.join(), sim.join()];
    sim.run(500);
    for (const n of [1, 2]) ann.send('say', { n });
    sim.run(500);
    expect([counts, sim.join().playerId]).toEqual([[2], 4]);
  });
});

test('a returned thenable is run, whichever rule returns it', async () => {
  const ran = [];
  // biome-ignore lint/suspicious/noThenProperty: as a query builder has.
  const lazy = (name) => () => ({ then: (done) => done(ran.push(name)) });
  const { sim } = open({
    onCreate: lazy('create'),
    onJoin: lazy('join'),
    onLeave: lazy('leave'),
    onClose: lazy('close'),
    jobs: { pour: lazy('job') },
    messages: { say: lazy('message') },
  });
  const ann = sim.join();
  sim.room.schedule('pour', {});
  await sim.runAsync(100);
  ann.send('say', { n: 0 });
  ann.leave();
  await sim.runAsync(500);
  expect(ran).toEqual(['create', 'join', 'job', 'message', 'leave', 'close']);
});

describe('a rule that may not be async', () => {
  test('relevant hides the entity, and is reported', async () => {
    const { sim, errors } = open({ relevant: { mug: async () => true } });
    const ann = sim.join();
    sim.room.spawn('mug');
    await sim.runAsync(500);
    expect(ann.all('mug')).toEqual([]);
    expect(errors[0]).toMatch(/^relevant.mug .* cannot be async/);
  });

  test('move does nothing on either side, and its rejection ends no process', async () => {
    const { sim, errors } = open({
      async move(me) {
        me.x += 1;
        throw new Error('late');
      },
    });
    const ann = sim.join();
    sim.run(500);
    await breathe();
    expect([ann.me.x, sim.avatarOf(ann).x]).toEqual([0, 0]);
    expect(new Set(errors.map((error) => /cannot be async/.test(error)))).toEqual(new Set([true]));
  });
});

describe('a room', () => {
  const logging = (log) => ({
    onCreate: () => log.push('created'),
    onLeave: (room, { id }, { reason }) =>
      sleep(id === 1 ? 10 : 1).then(() => log.push(`${reason} ${id}, of ${room.players.length}`)),
    onClose: (_, { reason }) => log.push(`closed: ${reason}`),
  });

  test('that is closed delivers its last message, and runs onClose after every onLeave', async () => {
    const log = [];
    const { sim } = open(logging(log));
    const [ann] = [sim.join(), sim.join()];
    ann.onMessage('said', ({ n }) => log.push(`heard ${n}`));
    sim.run(500);
    const { tick } = sim.room;
    sim.room.broadcast('said', { n: 3 });
    sim.room.close();
    await sim.runAsync(500);
    expect(log).toEqual([
      'created',
      'room-closed 2, of 0',
      'room-closed 1, of 0',
      'closed: room-closed',
      'heard 3',
    ]);
    expect([closeOf(ann), sim.room.tick]).toEqual(['room-closed: The room has closed.', tick]);
    expect(() => sim.join()).toThrow(expect.objectContaining({ code: 'room-closed' }));
  });

  test('closes behind its last player, and the next gets a new one', async () => {
    const log = [];
    const { sim } = open(logging(log));
    sim.join().leave();
    await sim.settle();
    expect(sim.join().playerId).toBe(1);
    expect(log).toEqual(['created', 'left 1, of 0', 'closed: empty', 'created']);
  });

  test('that is kept open waits that long after each last player, through a migration too', async () => {
    const log = [];
    const { sim } = open(logging(log));
    sim.room.keepOpen(5000);
    sim.join().leave();
    await sim.runAsync(4000);
    sim.join().leave();
    await sim.runAsync(3000);
    sim.moveRoom();
    await sim.runAsync(1900);
    expect(log.at(-1)).toBe('left 2, of 0');
    await sim.runAsync(200);
    expect(log.slice(-2)).toEqual(['left 2, of 0', 'closed: empty']);
    expect(() => sim.room.keepOpen(Number.NaN)).toThrow('keepOpen: NaN is not a time');
  });

  test('that is locked refuses newcomers, takes its own back, and keeps its terms through a migration', () => {
    const { sim } = open({}, { roomOptions: { mode: 'teams' } });
    const ann = sim.join();
    sim.run(300);
    sim.room.publish({ phase: 'playing' });
    sim.room.publish({ score: 3 });
    sim.room.lock();
    sim.moveRoom();
    sim.run(1000);
    const { options, published, isLocked } = sim.room;
    expect({ options, published, isLocked }).toEqual({
      options: { mode: 'teams' },
      published: { phase: 'playing', score: 3 },
      isLocked: true,
    });
    expect(() => sim.join()).toThrow(expect.objectContaining({ code: 'room-locked' }));
    expect(sim.reload(ann)).toMatchObject({ playerId: 1, roomOptions: { mode: 'teams' } });
    sim.room.unlock();
    expect(sim.join().playerId).toBe(2);
    expect(() => sim.room.publish({ score: 100 })).toThrow('published.score: 100 is outside');
  });

  test('that is locked while some wait for it to open refuses those too', async () => {
    const { sim } = open({
      onCreate: () => sleep(1),
      onJoin: (room) => room.players.length === 2 && room.lock(),
    });
    const clients = [sim.join(), sim.join(), sim.join()];
    await sim.runAsync(200);
    expect(clients.map(closeOf)).toEqual([
      undefined,
      undefined,
      expect.stringMatching(/^room-locked/),
    ]);
  });
});

describe('rules for the server alone', () => {
  const shared = tavern.rules({
    ...plainRules,
    messages: { say: (room, _, it) => room.broadcast('said', it) },
  });

  test("keep the definition's hash and the other rules, and read auth after a migration too", () => {
    const ranks = [];
    const game = shared.withRules({
      onJoin: (room, player) => spawnHero(room, player, player.auth.gold),
      onLeave: (_, { account, auth }) => ranks.push([account, auth]),
      relevant: { mug: () => false },
    });
    expect(game.schema.hash).toBe(shared.schema.hash);
    const sim = simulate(game);
    const ann = sim.join({ auth: { account: 'ann', gold: 9, since: new Date(0) } });
    const heard = [];
    ann.onMessage('said', ({ n }) => heard.push(n));
    ann.send('say', { n: 4 });
    sim.moveRoom();
    sim.run(1000);
    expect([ann.me.gold, heard]).toEqual([9, [4]]);
    ann.leave();
    sim.run(100);
    expect(ranks).toEqual([
      ['ann', { account: 'ann', gold: 9, since: '1970-01-01T00:00:00.000Z' }],
    ]);
  });

  test('cannot replace move, or name a message that there is not', () => {
    expect(() => shared.withRules({ move() {} })).toThrow('cannot replace move');
    expect(() => shared.withRules({ messages: { shout() {} } })).toThrow(
      '"shout" is not a message',
    );
  });
});

test('settle gives up on a rule that never finishes, after its time limit in real time', async () => {
  const { sim, errors } = open(
    { onJoin: () => query().promise },
    { settings: { ruleTimeoutMs: 100 } },
  );
  const ann = sim.join();
  expect(() => sim.avatarOf(ann)).toThrow('await sim.settle()');
  await sim.settle();
  expect([sim.now, errors]).toEqual([0, [expect.stringContaining('did not finish in 100 ms')]]);
});

test('a rule that rejects with something that is not text refuses its player at once', async () => {
  const { sim, errors } = open({ onJoin: () => Promise.reject(Object.create(null)) });
  const ann = sim.join();
  await sim.runAsync(200);
  expect([closeOf(ann), errors]).toEqual([
    expect.stringMatching(/^refused/),
    [expect.stringContaining('an object')],
  ]);
});
