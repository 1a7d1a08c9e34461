/** The game on Colyseus: its schemas, and the step that both sides run. */
import { schema, t } from '@colyseus/schema';
import { step } from './game.js';

export const Input = schema({ x: t.float32(), y: t.float32(), turn: t.uint16() }, 'Input');

const exact = () => t.float64().default(0);
export const Player = schema(
  {
    x: exact(),
    y: exact(),
    buffFromMs: exact(),
    buffUntilMs: exact(),
    stunFromMs: exact(),
    stunUntilMs: exact(),
  },
  'Player',
);

export const State = schema({ players: t.map(Player) }, 'State');

/** Both sides read the same `reckonTime` for an input, so they agree on which inputs an effect covers. */
export function applyInput(player, input, dt, reckonTime) {
  const effects = {
    buffed: player.buffFromMs <= reckonTime && reckonTime < player.buffUntilMs,
    stunned: player.stunFromMs <= reckonTime && reckonTime < player.stunUntilMs,
  };
  return { turn: input.turn, metres: step(player, input, effects, dt), ...effects };
}
