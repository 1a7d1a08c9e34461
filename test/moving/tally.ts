/** A game whose every part must survive a move: a score, a secret, a pending job, and numbered messages. */
import { defineGame, entity, t } from 'tautline';

const number = { n: t.int(0, 1e6) };
/** A server's output is read by the test, to see who ran what, and when. */
const note = (room, event, more) =>
  globalThis.process?.env.TALLY_NOTES &&
  console.log(JSON.stringify({ event, room: room.code, atMs: Date.now(), ...more }));

export default defineGame({
  maxPlayers: 4,
  version: globalThis.process?.env.TALLY_VERSION,
  input: { run: t.int(-1, 1), point: t.press() },
  entities: {
    player: entity({ x: t.float(), score: t.int(0, 1e6), secret: t.text(20).ownerOnly() }),
    clock: entity({ chimes: t.int(0, 1e6) }),
  },
  avatar: 'player',
  actions: { point: {} },
  jobs: { chime: { clock: t.ref('clock') } },
  messages: { toRoom: { call: number }, toClient: { echo: number } },
}).rules({
  onCreate: (room) => room.schedule('chime', { clock: room.spawn('clock') }, { everyMs: 100 }),
  onJoin: (room, player) =>
    room.spawn('player', { secret: `secret of ${player.id}` }, { owner: player }),
  onLeave: (room, player) => note(room, 'leave', { player: player.id }),
  move(me, { run, point }, { dt, act }) {
    me.x += 5 * run * dt;
    if (point) act('point', {});
  },
  actions: {
    point(_, me) {
      me.score += 1;
    },
  },
  jobs: {
    chime(room, { clock }) {
      clock.chimes += 1;
      note(room, 'chime', { chimes: clock.chimes });
    },
  },
  messages: {
    call(room, player, { n }) {
      note(room, 'call', { player: player.id, n });
      player.send('echo', { n });
    },
  },
});
