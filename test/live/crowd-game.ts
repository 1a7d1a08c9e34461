import { defineGame, entity, t } from 'tautline';

/** 20 ticks a second, so that the server, 200 clients and an attacker all fit on two cores. */
export default defineGame({
  tickRate: 20,
  maxPlayers: 10,
  input: { run: t.int(-1, 1) },
  entities: { runner: entity({ x: t.float() }) },
  avatar: 'runner',
}).rules({
  onJoin: (room, player) => room.spawn('runner', {}, { owner: player }),
  move(me, { run }, { dt }) {
    me.x += 5 * run * dt;
  },
});
