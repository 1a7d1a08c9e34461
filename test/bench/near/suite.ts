import { printCells, report, runCells } from '../cells.js';

export async function nearSuite({ quick }) {
  const cell = (search, replacedPerSecond) => [
    new URL('pellets.ts', import.meta.url),
    { search, replacedPerSecond, seconds: quick ? 2 : 6 },
  ];
  const results = await runCells(
    // `churn` replaces as many pellets as are eaten, and searches for none.
    { none: cell('none'), churn: cell('none', 175), near: cell('near'), all: cell('all') },
    quick ? 1 : 3,
  );
  printCells(results);
  const overNone = (name) => results[name].roomMsPerSecond / results.none.roomMsPerSecond;
  return report(
    {
      nearVsNoPickUp: [overNone('near'), { atMost: 1.2 }],
      nearVsSameChurn: [overNone('near') / overNone('churn')],
      allVsNoPickUp: [overNone('all')],
    },
    results,
  );
}
