/** A server's side of a round: starts the effects, and records what each avatar really did. */
import { EFFECT_EVERY_MS } from './game.js';
import { sharedNowMs } from './process.js';

export class Ledger {
  /** For each seat, a function that starts an effect on its avatar. */
  effectStarters = new Map();
  #entries = new Map();
  #timers = [];
  #beganAtMs = 0;

  record(seat, { turn, metres, buffed, stunned }) {
    const entry = this.#entries.get(seat);
    if (!entry) return;
    entry.metres += metres;
    if (buffed || stunned) entry.effectSteps++;
    entry.appliedAtMs[turn] ??= sharedNowMs();
  }

  begin({ players, disturbMs }) {
    this.#beganAtMs = sharedNowMs();
    for (const player of players) {
      this.#entries.set(player.seat, { metres: 0, effectSteps: 0, appliedAtMs: {} });
      if (!player.effect) continue;
      const start = () => this.effectStarters.get(player.seat)(player);
      for (let ms = 0; ms < disturbMs; ms += EFFECT_EVERY_MS) {
        // Out of step with the snapshots, so that no one phase is measured over and over.
        this.#timers.push(setTimeout(start, ms + 100 + 200 * Math.random()));
      }
    }
  }

  end() {
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
    const entries = Object.fromEntries(this.#entries);
    this.#entries.clear();
    this.effectStarters.clear();
    return { entries, beganAtMs: this.#beganAtMs, endedAtMs: sharedNowMs() };
  }
}
