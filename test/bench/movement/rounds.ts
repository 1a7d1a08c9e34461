/** What is done to the real link and its players. All cases of a round share the link and run side by side. */
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const OUTAGE_MS = 800;
const OUTAGE_EVERY_MS = 4000;

/** A token bucket that all but stops holds packets, both ways, and loses none. */
function throttle(far, rate) {
  const bucket = ['root', 'tbf', ...rate.split(' '), 'limit', '10mb'];
  execFileSync('tc', ['qdisc', 'replace', 'dev', 'near', ...bucket]);
  const [command, ...args] = [...far.enter, 'tc', 'qdisc', 'replace', 'dev', 'far', ...bucket];
  execFileSync(command, args);
}

async function repeatOutage(ms, begin, end) {
  for (let left = ms; left > 0; left -= OUTAGE_EVERY_MS) {
    const over = sleep(OUTAGE_EVERY_MS);
    await sleep(500);
    begin();
    await sleep(OUTAGE_MS);
    end();
    await over;
  }
}

/** `disturb` takes `ms`, a multiple of 4 s, and leaves the link whole. `settleMs` of calm follow it. */
export const ROUNDS = [
  {
    cases: {
      clean: {},
      buff: { effect: 'buff' },
      stun: { effect: 'stun' },
      buffAtOnce: { effect: 'buff', atOnce: true },
      stunAtOnce: { effect: 'stun', atOnce: true },
    },
    playersEach: 2,
    disturb: (_far, ms) => sleep(ms),
    settleMs: 0,
  },
  {
    cases: { loss10: {}, stunLoss10: { effect: 'stun' } },
    playersEach: 4,
    async disturb(far, ms) {
      far.lose(10);
      await sleep(ms);
      if (far.droppedUp() === 0) throw new Error('The link lost no packet.');
      far.heal();
    },
    settleMs: 2500,
  },
  {
    cases: { stall800: {} },
    playersEach: 4,
    disturb: (far, ms) =>
      repeatOutage(
        ms,
        () => throttle(far, 'rate 1kbit burst 1600'),
        () => throttle(far, 'rate 1gbit burst 1mb'),
      ),
    settleMs: 0,
    outageMs: OUTAGE_MS,
  },
  {
    cases: { blackout800: {} },
    playersEach: 4,
    disturb: (far, ms) => repeatOutage(ms, far.blackOut, far.heal),
    settleMs: 0,
    outageMs: OUTAGE_MS,
  },
  {
    // Alone, since Tautline's cheat changes its whole process.
    cases: { double: { double: true } },
    playersEach: 1,
    disturb: (_far, ms) => sleep(ms),
    settleMs: 0,
  },
];
