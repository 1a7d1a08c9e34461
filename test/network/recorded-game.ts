import { defineGame, entity, t } from 'tautline';

/** Every first run of `move` on this side, by avatar: `[tick, x, y, guessed]`. */
export const moves = {};

export default defineGame({
  input: { move: t.stick() },
  entities: { walker: entity({ position: t.vec2() }) },
  avatar: 'walker',
  messages: {
    toRoom: { ping: { count: t.int(0, 1e6) } },
    toClient: { pong: { count: t.int(0, 1e6) } },
  },
}).rules({
  onJoin: (room, player) => room.spawn('walker', {}, { owner: player }),
  move(me, { move }, { dt, tick, replaying, guessed }) {
    moves[me.id] ??= [];
    if (!replaying) moves[me.id].push([tick, move.x, move.y, guessed]);
    me.position.x += 5 * move.x * dt;
    me.position.y += 5 * move.y * dt;
  },
  messages: { ping: (_, player, message) => player.send('pong', message) },
});
