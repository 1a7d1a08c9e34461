/** Colyseus's players, on its own prediction. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Predict } from '@colyseus/sdk';
import { offerBots } from './bots.js';
import { applyInput, Input } from './colyseus-game.js';

/** Faster than a screen, so that an input leaves as promptly as on Tautline's own timer. */
const FRAME_MS = 4;

const frames = new Set();
setInterval(() => {
  for (const frame of frames) frame(performance.now());
}, FRAME_MS);

offerBots(async (url, { seat, loop, double }, { onCorrection, onInput }) => {
  const room = await new Client(url).joinOrCreate(loop, { seat });
  const self = () => room.state?.players?.get(room.sessionId);
  for (let i = 0; i < 100 && !self(); i++) await sleep(50);
  let closedWith;
  room.onLeave((code) => {
    closedWith = code;
  });

  let stamped = false;
  const predict = Predict.get(room);
  const input = room.input({ type: Input });
  const me = predict.reconciler(self(), {
    input,
    step({ dt, reckonTime, lagCompActive }, player, command) {
      stamped = lagCompActive;
      applyInput(player, command, dt, reckonTime);
    },
  });
  function frame(nowMs) {
    // `tick` reconciles and `send` predicts, so whatever moves across `tick` is a correction.
    const { x, y } = me.state;
    const steps = predict.tick(nowMs);
    onCorrection(Math.hypot(me.state.x - x, me.state.y - y));
    for (let i = 0; i < steps * (double ? 2 : 1); i++) {
      input.send();
      onInput();
    }
  }
  frames.add(frame);

  return {
    hold: ({ walk, turn }) => Object.assign(input.data, walk, { turn }),
    check() {
      if (closedWith !== undefined) throw new Error(`Seat ${seat} was closed (${closedWith}).`);
      if (!stamped) throw new Error(`Seat ${seat} does not stamp its inputs with reckonTime.`);
      if (me.reconcileSeq === 0) throw new Error(`Seat ${seat} has never reconciled.`);
    },
    leave() {
      frames.delete(frame);
      return room.leave();
    },
  };
});
