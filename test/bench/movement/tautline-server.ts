/** The game on a Tautline server, with the default settings. */
import { serve } from 'tautline/server';
import { Ledger } from './ledger.js';
import { offer } from './process.js';
import { startEffect, tautlineGame } from './tautline-game.js';

const ledger = new Ledger();
const game = tautlineGame({
  onJoin: (avatar, seat) => ledger.effectStarters.set(seat, (how) => startEffect(avatar, how)),
  onStep: (me, step) => ledger.record(me.seat, step),
});

offer({
  async listen({ host, port }) {
    await serve(game, { host, port, maxBusyPercent: 100 });
  },
  begin: (round) => ledger.begin(round),
  end: () => ledger.end(),
});
