/** Tautline and Colyseus at the same time over one real link: servers on this side, clients on the far one. */
import { setTimeout as sleep } from 'node:timers/promises';
import { NEAR_ADDRESS, startFarHost } from '../../harness/far-host.js';
import { figuresOf } from './figures.js';
import { RTT_MS } from './game.js';
import { startProcess } from './process.js';
import { ROUNDS } from './rounds.js';

const LIBRARIES = {
  tautline: { port: 4000, contenders: { Tautline: {} } },
  colyseus: {
    port: 2567,
    contenders: { ColyseusIterate: { loop: 'iterate' }, ColyseusNext: { loop: 'next' } },
  },
};
/** A longer pause in one of the processes is itself a stall, which no case asked for. */
const BUSY_PAUSE_MS = 100;

let seats = 0;

/** Each contender gets the same seeds, and so the same turns. */
function playersOf({ cases, playersEach }, contenders) {
  return Object.entries(cases).flatMap(([name, scenario], place) =>
    Object.entries(contenders).flatMap(([label, contender]) =>
      Array.from({ length: playersEach }, (_, i) => ({
        ...scenario,
        ...contender,
        cell: name + label,
        seat: ++seats,
        seed: 1 + place * playersEach + i,
      })),
    ),
  );
}

async function play(round, sides, far, { warmUpMs, disturbMs }) {
  const teams = sides.map((side) => ({ ...side, players: playersOf(round, side.contenders) }));
  const each = (run) => Promise.all(teams.map(run));
  const processes = sides.flatMap(({ server, clients }) => [server, clients]);
  const pauses = () => Promise.all(processes.map((one) => one.call('longestPauseMs')));

  await each(({ clients, port, players }) =>
    clients.call('join', { url: `http://${NEAR_ADDRESS}:${port}`, players }),
  );
  await sleep(warmUpMs);
  await pauses();
  await each(({ server, clients, players }) =>
    Promise.all([server.call('begin', { players, disturbMs }), clients.call('begin')]),
  );
  await round.disturb(far, disturbMs);
  await sleep(round.settleMs);
  const pauseMs = Math.max(...(await pauses()));
  const cells = await each(async ({ server, clients, players }) => {
    const [ledger, tallies] = await Promise.all([server.call('end'), clients.call('end')]);
    const records = { ledger, tallies, disturbMs, outageMs: round.outageMs };
    return [...new Set(players.map(({ cell }) => cell))].map((name) => [
      name,
      figuresOf(
        name,
        players.filter(({ cell }) => cell === name),
        records,
      ),
    ]);
  });
  if (pauseMs > BUSY_PAUSE_MS) {
    const names = Object.keys(round.cases).join(', ');
    console.log(
      `The machine was busy: a process paused for ${Math.round(pauseMs)} ms in ${names}.`,
    );
  }
  return {
    cells: cells.flat().sort(([a], [b]) => a.localeCompare(b)),
    wasBusy: pauseMs > BUSY_PAUSE_MS,
  };
}

export async function runVersus({ quick }) {
  const timing = quick ? { warmUpMs: 750, disturbMs: 4000 } : { warmUpMs: 3000, disturbMs: 32_000 };
  const far = await startFarHost({ rttMs: RTT_MS });
  const sides = Object.entries(LIBRARIES).map(([name, library]) => ({
    ...library,
    server: startProcess(`${name}-server.ts`),
    clients: startProcess(`${name}-clients.ts`, far.enter),
  }));
  const processes = sides.flatMap(({ server, clients }) => [server, clients]);
  try {
    await Promise.all(processes.map(({ ready }) => ready));
    for (const { server, port } of sides) await server.call('listen', { host: NEAR_ADDRESS, port });
    const rounds = [];
    for (const round of ROUNDS) {
      console.error(`[real link] ${Object.keys(round.cases).join(', ')}`);
      rounds.push(await play(round, sides, far, timing));
    }
    return {
      versus: Object.fromEntries(rounds.flatMap(({ cells }) => cells)),
      tooBusy: rounds.some(({ wasBusy }) => wasBusy),
    };
  } finally {
    await Promise.all(processes.map((one) => one.stop()));
    await far.stop();
  }
}
