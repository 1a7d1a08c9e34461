/** A game that writes down who comes and goes, where every page can read it, whoever runs the room. */
import { defineGame, entity, t } from 'tautline';

export const REJOIN_MS = 4000;

const number = { n: t.int(0, 1e6) };
const write = (room, player, event) => room.spawn('entry', { player: player.id, event });

export default defineGame({
  rejoinMs: REJOIN_MS,
  room: { stones: t.int(0, 1e5), areRolling: t.bool() },
  input: { run: t.int(-1, 1), point: t.press() },
  entities: {
    player: entity({ x: t.float(), score: t.int(0, 1e6) }),
    entry: entity({ player: t.int(0, 1000), event: t.text(30) }),
    stone: entity({ x: t.float(), name: t.text(30) }),
  },
  avatar: 'player',
  actions: { point: {} },
  messages: { toRoom: { call: number }, toClient: { echo: number } },
}).rules({
  onCreate(room) {
    for (let x = 0; x < room.options.stones; x++) room.spawn('stone', { x, name: `stone ${x}` });
  },
  onJoin(room, player) {
    room.spawn('player', {}, { owner: player });
    write(room, player, 'join');
  },
  onAway: (room, player) => write(room, player, player.isAway ? 'away' : 'away, but not isAway'),
  onReturn: (room, player) => write(room, player, player.isAway ? 'back, but isAway' : 'back'),
  onLeave: (room, player, { reason }) => write(room, player, reason),
  onTick(room) {
    if (room.options.areRolling) for (const stone of room.all('stone')) stone.x += 1;
  },
  move(me, { run, point }, { dt, act }) {
    me.x += 5 * run * dt;
    if (point) act('point', {});
  },
  actions: {
    point(_, me) {
      me.score += 1;
    },
  },
  messages: { call: (_, player, { n }) => player.send('echo', { n }) },
});
