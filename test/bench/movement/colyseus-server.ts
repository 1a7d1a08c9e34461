/** The game on a Colyseus server, with a kind of room for each of its two input loops. */
import { Room, Server } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { applyInput, Input, Player, State } from './colyseus-game.js';
import { EFFECT_MS, SNAPSHOT_RATE, TICK_RATE } from './game.js';
import { Ledger } from './ledger.js';
import { offer } from './process.js';

/** Tautline puts an effect off by at most this, so that the client knows in time. Here the game does so by hand. */
const NOTICE_MS = 200;

const LOOPS = {
  iterate: (inputs) => inputs,
  next(inputs) {
    const input = inputs.next();
    return input ? [input] : [];
  },
};

const ledger = new Ledger();

class Field extends Room {
  state = new State();
  // Two seconds of inputs, as the 64 at 30 Hz in its guide. No `idle` policy: a guess would only add corrections.
  inputs = this.defineInput(Input, { bufferMaxSize: 128, sanitize: { x: [-1, 1], y: [-1, 1] } });
  rewind = this.allowRewindState();
  seats = new Map();

  onCreate({ loop }) {
    this.patchRate = 1000 / SNAPSHOT_RATE;
    // Clients stamp their inputs with `reckonTime` only if a group is rewound in this mode.
    this.rewind.attachAll(this.state.players, { fields: ['x', 'y'], mode: 'reckon' });
    this.setFixedTimestep(({ dt }) => {
      for (const [id, player] of this.state.players) {
        const inputs = this.inputs.get(id);
        for (const input of LOOPS[loop](inputs)) {
          ledger.record(this.seats.get(id), applyInput(player, input, dt, inputs.reckonTime));
        }
      }
    }, TICK_RATE);
  }

  onJoin({ sessionId }, { seat }) {
    const player = new Player();
    this.state.players.set(sessionId, player);
    this.seats.set(sessionId, seat);
    ledger.effectStarters.set(seat, ({ effect, atOnce }) => {
      const fromMs = this.clock.elapsedTime + (atOnce ? 0 : NOTICE_MS);
      player[`${effect}FromMs`] = fromMs;
      player[`${effect}UntilMs`] = fromMs + EFFECT_MS;
    });
  }

  onLeave({ sessionId }) {
    this.state.players.delete(sessionId);
    this.seats.delete(sessionId);
  }
}

offer({
  async listen({ host, port }) {
    const transport = new WebSocketTransport();
    const server = new Server({ transport, greet: false, gracefullyShutdown: false });
    for (const loop of Object.keys(LOOPS)) server.define(loop, Field, { loop });
    await server.listen(port, host);
  },
  begin: (round) => ledger.begin(round),
  end: () => ledger.end(),
});
