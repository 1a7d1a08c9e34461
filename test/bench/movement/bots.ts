/** The clients' side of a round: steers each player, and records their turns and corrections. */
import { TOLERANCE_METRES, turnsOf } from './game.js';
import { offer, sharedNowMs } from './process.js';

/** `connect(url, player, { onCorrection, onInput })` resolves to `{ hold, check, leave }`. */
export function offerBots(connect) {
  let bots = [];
  const blank = () => ({ corrections: 0, pullBackMetres: 0, inputs: 0, turnedAtMs: {} });

  async function start(url, player) {
    const bot = { seat: player.seat, tally: blank() };
    bot.client = await connect(url, player, {
      onCorrection(metres) {
        if (metres <= TOLERANCE_METRES) return;
        bot.tally.corrections++;
        bot.tally.pullBackMetres += metres;
      },
      onInput: () => bot.tally.inputs++,
    });
    const nextTurn = turnsOf(player.seed);
    (function steer() {
      const { turn, walk, holdMs } = nextTurn();
      bot.tally.turnedAtMs[turn] = sharedNowMs();
      bot.client.hold({ turn, walk });
      bot.timer = setTimeout(steer, holdMs);
    })();
    return bot;
  }

  offer({
    async join({ url, players }) {
      bots = await Promise.all(players.map((player) => start(url, player)));
    },
    begin() {
      for (const bot of bots) {
        bot.client.check();
        bot.tally = blank();
      }
    },
    async end() {
      const tallies = structuredClone(Object.fromEntries(bots.map((bot) => [bot.seat, bot.tally])));
      for (const bot of bots) {
        clearTimeout(bot.timer);
        bot.client.check();
      }
      await Promise.all(bots.map((bot) => bot.client.leave()));
      return tallies;
    },
  });
}
