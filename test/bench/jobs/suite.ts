import { printCells, report, runCells } from '../cells.js';

export async function jobsSuite({ quick }) {
  const cell = (file, args) => [new URL(file, import.meta.url), args];
  const seconds = quick ? 3 : 20;
  const groups = [
    {
      timers: cell('timers.ts', { contender: 'tautline', measure: 'cpu' }),
      setTimeout: cell('timers.ts', { contender: 'setTimeout', measure: 'cpu' }),
    },
    {
      timerMemory: cell('timers.ts', { contender: 'tautline', measure: 'memory' }),
      setTimeoutMemory: cell('timers.ts', { contender: 'setTimeout', measure: 'memory' }),
    },
    {
      emptyRoom: cell('idle.ts', { entities: 1, jobs: 0 }),
      idleRoom: cell('idle.ts', { entities: 100_000, jobs: 1_000_000 }),
    },
    {
      ticks60: cell('lateness.ts', { tickRate: 60, seconds }),
      ticks128: cell('lateness.ts', { tickRate: 128, seconds }),
    },
  ];
  const results = await runCells(Object.assign({}, ...groups), quick ? 1 : 3);
  for (const group of groups) {
    printCells(Object.fromEntries(Object.keys(group).map((name) => [name, results[name]])));
  }
  const ratio = (over, under, figure) => results[over][figure] / results[under][figure];
  return report(
    {
      timersVsSetTimeout: [ratio('setTimeout', 'timers', 'cpuMs'), { atLeast: 3 }],
      timerMemoryVsSetTimeout: [
        ratio('setTimeoutMemory', 'timerMemory', 'bytesPerTimer'),
        { atLeast: 3 },
      ],
      idleVsEmptyRoom: [ratio('idleRoom', 'emptyRoom', 'microsPerTick')],
    },
    results,
  );
}
