/** A game with room options, whose players can lock, publish and close. */
import { defineGame, entity, t } from 'tautline';

export const lounge = defineGame({
  maxPlayers: 4,
  room: { mode: t.enum(['duel', 'teams']), map: t.text(20), pace: t.float() },
  published: { score: t.int(0, 99), motto: t.text(300) },
  input: {},
  entities: { hero: entity({ gold: t.int(0, 9999) }) },
  avatar: 'hero',
  messages: { toRoom: { lock: {}, unlock: {}, close: {}, score: { score: t.int(0, 99) } } },
}).rules({
  onJoin: (room, player) => room.spawn('hero', { gold: player.id }, { owner: player }),
  move() {},
  messages: {
    lock: (room) => room.lock(),
    unlock: (room) => room.unlock(),
    close: (room) => room.close('Time.'),
    score: (room, _, published) => room.publish(published),
  },
});

export const authenticate = ({ credentials }) => credentials ?? true;
export const closeOf = (client) => new Promise((resolve) => client.on('close', resolve));

/** How many are in each room, the fullest first. */
export function sizesOf(clients) {
  const sizes = new Map();
  for (const { room } of clients) sizes.set(room, (sizes.get(room) ?? 0) + 1);
  return [...sizes.values()].sort((a, b) => b - a);
}
