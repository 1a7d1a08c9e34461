/** A player's life on real links, where a server runs the room and where a host does. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from 'tautline';
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import { relay, serve } from 'tautline/server';
import { describe, expect, test } from 'vitest';
import { authenticate, closeOf, lounge } from './lounge.js';
import { closing, codeOf, opening, raw, soon } from './party.js';

/** After `cut` its connections are closed, and it takes no more. */
async function cuttableProxy(port) {
  const ends = [];
  const proxy = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    ends.push(near, far);
    pipeline(near, far, near, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    proxy.close();
    for (const end of ends) end.destroy();
  };
  return { url: `http://127.0.0.1:${proxy.address().port}`, cut };
}

function banking(rules) {
  const [log, bank] = [[], new Map()];
  const game = lounge.withRules({
    onCreate: () => sleep(30).then(() => log.push('created')),
    async onJoin(room, player) {
      await sleep(30);
      if (player.account === 'banned') throw new Refusal('You are banned.');
      room.spawn('hero', { gold: (bank.get(player.account) ?? 0) + 1 }, { owner: player });
    },
    async onLeave(_, player, { reason }) {
      await sleep(150);
      bank.set(player.account, player.avatar.gold);
      log.push(`${player.account} ${reason}`);
    },
    onClose: (_, { reason }) => sleep(10).then(() => log.push(`closed ${reason}`)),
    ...rules,
  });
  return { game, log };
}

const PLACES = {
  async 'on a server'(game) {
    const server = await closing(serve(game, { port: 0, authenticate }));
    const hal = await join(lounge, { url: server.url, credentials: 'hal' });
    return { url: server.url, hal, stop: server.close };
  },
  async 'in a host'(game) {
    const { url } = await closing(relay({ port: 0, authenticate }));
    const hal = await closing(host(game, { url, credentials: 'hal', onError() {} }));
    return { url, hal, stop: () => hal.leave() };
  },
};

describe.each(Object.entries(PLACES))('%s', (place, start) => {
  async function started(rules) {
    const { game, log } = banking(rules);
    const { url, hal, stop } = await start(game);
    const enter = (credentials) =>
      join(lounge, { url, room: hal.room, credentials, canHost: false });
    return { url, hal, stop, log, enter };
  }

  test('a ban refuses, a return loads what was saved, and a close runs every rule in order', async () => {
    const { hal, log, enter } = await started();
    await expect(enter('banned')).rejects.toMatchObject({
      code: 'refused',
      message: 'You are banned.',
    });
    await (await enter('ann')).leave();
    const ann = await enter('ann');
    expect(ann.me.gold).toBe(2);
    ann.send('close', {});
    for (const client of [hal, ann])
      expect(await closeOf(client)).toMatchObject({ code: 'room-closed', message: 'Time.' });
    await soon(() => log).toEqual([
      'created',
      'ann left',
      'hal room-closed',
      'ann room-closed',
      'closed room-closed',
    ]);
    await soon(() => codeOf(enter('bob'))).toBe('room-not-found');
  });

  test('stopping waits for the last rules, which are told why', async () => {
    const { stop, log, enter } = await started();
    await enter('ann');
    await stop();
    const hals = place === 'on a server' ? 'hal server-closed' : 'hal left';
    expect(log).toEqual(['created', hals, 'ann server-closed', 'closed server-closed']);
  });

  test('a room whose onCreate throws takes nobody', async () => {
    const onCreate = () => sleep(10).then(() => Promise.reject(new Refusal('No such map.')));
    await expect(started({ onCreate })).rejects.toMatchObject({
      code: 'refused',
      message: 'No such map.',
    });
  });

  test("an account takes its seat back at once when its program dies, and the old page's claim is void", async () => {
    const { url, hal, enter, log } = await started();
    const hello = (fields) =>
      opening('hello', {
        definition: lounge.schema.hash,
        credentials: 'ann',
        room: hal.room,
        ...fields,
      });
    const first = await raw(url, hello());
    const { seat, session, player } = (await first.next()).reply;
    await soon(() => hal.all('hero').length).toBe(2);
    first.socket.terminate();
    await sleep(50);
    expect((await enter('ann')).playerId).toBe(player);
    expect((await (await raw(url, hello({ seat, session }))).next()).type).toBe('bye');
    expect(log).toEqual(['created']);
  });

  test("a page's claim is good for its own account only, and a copy of it puts nobody out", async () => {
    const { url, hal } = await started();
    const answerTo = async (credentials, claim) => {
      const fields = { definition: lounge.schema.hash, room: hal.room, credentials, ...claim };
      const end = await raw(url, opening('hello', fields));
      return Object.assign(end, { answer: await end.next() });
    };
    const first = await answerTo('ann');
    const { seat, session, player } = first.answer.reply;
    await soon(() => hal.all('hero').length).toBe(2);
    await sleep(150);
    first.say({ type: 'bye', code: 'away', message: '' });
    expect((await answerTo('bob', { seat, session })).answer.type).toBe('bye');
    const second = await answerTo('ann', { seat, session });
    expect(second.answer.reply.player).toBe(player);
    // A probe: the least that shows a page to be alive.
    second.socket.send(Uint8Array.of(1, 0, 1, 0, 0, 0));
    await sleep(50);
    expect((await answerTo('ann', { seat, session })).answer.type).toBe('bye');
    expect(second.signals).toHaveLength(1);
  });
});

test('an onJoin that is slower than a handshake may be is waited for', async () => {
  const onJoin = (room, owner) => sleep(5500).then(() => room.spawn('hero', {}, { owner }));
  const { url } = await closing(serve(lounge.withRules({ onJoin }), { port: 0 }));
  expect((await join(lounge, { url })).hasAvatar).toBe(true);
});

test('an account that joins another room gives up the seat that was held for it, and loads what that saves', async () => {
  const { game, log } = banking();
  const server = await closing(serve(game, { port: 0, authenticate }));
  const first = await raw(
    server.url,
    opening('hello', { definition: lounge.schema.hash, credentials: 'ann' }),
  );
  await soon(() => server.rooms[0]?.all('hero').length).toBe(1);
  first.say({ type: 'bye', code: 'away', message: '' });
  await soon(() => server.rooms[0].players[0].isAway).toBe(true);
  const ann = await join(lounge, { url: server.url, credentials: 'ann', create: {} });
  expect([ann.me.gold, log.includes('ann left')]).toEqual([2, true]);
});

test('a player who has lost only their WebSocket keeps their seat when their account joins again', async () => {
  const server = await closing(serve(lounge, { port: 0, authenticate }));
  const proxy = await cuttableProxy(server.port);
  const first = await closing(join(lounge, { url: proxy.url, credentials: 'ann' }));
  await soon(() => first.stats.link).toBe('datachannel');
  proxy.cut();
  await sleep(400);
  const second = await closing(join(lounge, { url: server.url, credentials: 'ann' }));
  expect([first.playerId, second.playerId]).toEqual([1, 2]);
});

test('an account whose socket has just died saves before it loads in another room', async () => {
  const server = await closing(serve(banking().game, { port: 0, authenticate }));
  const proxy = await cuttableProxy(server.port);
  const ann = { credentials: 'ann', dataChannel: false };
  const first = await join(lounge, { ...ann, url: proxy.url, match: { mode: 'duel' } });
  proxy.cut();
  await sleep(50);
  const second = await closing(join(lounge, { ...ann, url: server.url, match: { mode: 'teams' } }));
  expect([first.me.gold, second.me.gold]).toEqual([1, 2]);
  first.leave();
});

test('a guest who is still being checked is never offered the room', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const game = lounge.withRules({
    onJoin: (room, player) => (player.id === 2 ? sleep(1000) : lounge.rules.onJoin(room, player)),
  });
  const hal = await host(game.with({ ruleTimeoutMs: 300 }), { url, onError() {} });
  const eve = await raw(
    url,
    opening('hello', { definition: lounge.schema.hash, room: hal.room, canHost: true }),
  );
  await eve.next();
  const ann = await closing(join(lounge, { url, room: hal.room }));
  await hal.leave();
  await soon(() => ann.isHost).toBe(true);
  expect(eve.signals.map(({ type }) => type)).not.toContain('take-over');
});

describe('authenticate', () => {
  const VERDICTS = {
    ann: { account: 'ann', role: 'admin' },
    nameless: { ok: false },
    huge: { account: 'huge', picture: 'x'.repeat(5000) },
  };
  function verdictOf({ credentials }) {
    if (credentials === 'expired') throw new Refusal('Sign in again.');
    return VERDICTS[credentials];
  }
  const log = { info() {}, warn() {}, error() {} };

  test("hands a server's rules its object, which must name an account and be small", async () => {
    const server = await closing(serve(lounge, { port: 0, log, authenticate: verdictOf }));
    const enter = (credentials) =>
      join(lounge, { url: server.url, credentials }).catch(({ message }) => message);
    await enter('ann');
    expect(server.rooms[0].players).toMatchObject([{ account: 'ann', auth: VERDICTS.ann }]);
    expect(await Promise.all(['nameless', 'huge', 'expired'].map(enter))).toEqual([
      'The server did not accept these credentials.',
      'The server failed.',
      'Sign in again.',
    ]);
  });

  test('shows a host only the account', async () => {
    const { url } = await closing(relay({ port: 0, authenticate: verdictOf }));
    const seen = [];
    const game = lounge.withRules({ onJoin: (_, { account, auth }) => seen.push([account, auth]) });
    const { room } = await closing(host(game, { url, credentials: 'ann' }));
    await join(lounge, { url, room, credentials: 'ann', canHost: false });
    expect(seen).toEqual(Array(2).fill(['ann', undefined]));
  });
});
