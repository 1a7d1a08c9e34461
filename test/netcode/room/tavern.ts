/** A small game whose rules a test supplies, with a log of what ran. */
import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';

export const tavern = defineGame({
  maxPlayers: 3,
  room: { mode: t.enum(['duel', 'teams']) },
  published: { phase: t.enum(['lobby', 'playing']), score: t.int(0, 99) },
  input: { run: t.int(-1, 1) },
  entities: {
    hero: entity({ x: t.float(), gold: t.int(0, 9999) }),
    purse: entity({ coins: t.int(0, 99) }, { relevancy: 'owner' }),
    mug: entity({ x: t.float() }, { relevancy: { radius: 50 } }),
  },
  avatar: 'hero',
  jobs: { pour: {} },
  messages: { toRoom: { say: { n: t.int(0, 999) } }, toClient: { said: { n: t.int(0, 999) } } },
});

export const spawnHero = (room, owner, gold = 0) => room.spawn('hero', { gold }, { owner });

export const plainRules = {
  onJoin: (room, player) => spawnHero(room, player),
  move(me, { run }, { dt }) {
    me.x += 5 * run * dt;
  },
};

export function open(rules = {}, { settings = {}, ...options } = {}) {
  const errors = [];
  const game = tavern.rules({ ...plainRules, ...rules }).with(settings);
  const onError = (error) => errors.push(error.message);
  const sim = simulate(game, { network: { rttMs: 60 }, onError, ...options });
  return { sim, errors, game };
}

/** Stands in for a query, which the test answers when it likes. */
export function query() {
  const it = {};
  it.promise = new Promise((answer, fail) => Object.assign(it, { answer, fail }));
  return it;
}

/** Lets promises settle, without waiting for the rules that are still running. */
export const breathe = () => new Promise(setImmediate);

export function closeOf(client) {
  const { code, message } = client.connection.closeReason ?? {};
  return code && `${code}: ${message}`;
}
