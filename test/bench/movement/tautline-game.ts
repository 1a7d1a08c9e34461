/** The game on Tautline. `onStep` is told of each move that is not a replay. */
import { defineGame, entity, t } from 'tautline';
import { EFFECT_MS, SNAPSHOT_RATE, step, TICK_RATE, TOLERANCE_METRES } from './game.js';

export function tautlineGame({ onJoin, onStep } = {}) {
  const position = t.vec2({ tolerance: TOLERANCE_METRES });
  return defineGame({
    tickRate: TICK_RATE,
    snapshotRate: SNAPSHOT_RATE,
    input: { walk: t.stick(), turn: t.int(0, 65_535) },
    join: { seat: t.int(0, 65_535) },
    entities: {
      player: entity({ position, seat: t.int(0, 65_535), buff: t.effect(), stun: t.effect() }),
    },
    avatar: 'player',
  }).rules({
    onJoin(room, player, { seat }) {
      const avatar = room.spawn('player', { seat }, { owner: player });
      onJoin?.(avatar, seat);
    },
    move(me, { walk, turn }, { dt, replaying }) {
      const effects = { buffed: me.buff.active, stunned: me.stun.active };
      const metres = step(me.position, walk, effects, dt);
      if (!replaying) onStep?.(me, { turn, metres, ...effects });
    },
  });
}

export function startEffect(avatar, { effect, atOnce }) {
  avatar[effect].start(EFFECT_MS, atOnce ? { inMs: 0 } : {});
}
