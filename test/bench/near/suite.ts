import { printCells, report, runCells } from '../cells.js';

export async function nearSuite({ quick }) {
  const cell = (search) => [
    new URL('pellets.ts', import.meta.url),
    { search, seconds: quick ? 2 : 6 },
  ];
  const results = await runCells(
    { none: cell('none'), near: cell('near'), all: cell('all') },
    quick ? 1 : 3,
  );
  printCells(results);
  const overNone = (name) => results[name].roomMsPerSecond / results.none.roomMsPerSecond;
  return report(
    { nearVsNoPickUp: [overNone('near'), { atMost: 1.2 }], allVsNoPickUp: [overNone('all')] },
    results,
  );
}
