/** `--report FILE` writes one HTML file that needs no other, and `--chart FILE` its first chart. */
import { accessSync, constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { machine, round } from '../cells.js';
import { CONDITIONS, CONTENDERS } from './conditions.js';

const STYLE = `
  body { max-width: 1100px; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui; color: #1f2933 }
  svg { max-width: 100%; height: auto }
  section { overflow-x: auto }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { padding: 3px 10px; border-bottom: 1px solid #e4e7eb; text-align: right; white-space: nowrap }
  th:first-child { text-align: left }
  h3 code { margin-left: 1em; font-size: 12px; font-weight: 400; color: #52606d }`;

const escaped = (text) => String(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function table(rows) {
  const columns = Object.keys(rows[0][1]);
  const cell = (value) => `<td>${typeof value === 'number' ? round(value) : escaped(value)}`;
  const lines = rows.map(
    ([name, row]) => `<tr><th>${name}${columns.map((key) => cell(row[key])).join('')}`,
  );
  return `<section><table><tr><th>${columns.map((key) => `<th>${key}`).join('')}${lines.join('\n')}</table></section>`;
}

/** Before a run of many minutes, not after it. */
export function checkOutputs({ report, chart }, conditions) {
  for (const file of [report, chart]) if (file) accessSync(dirname(file), constants.W_OK);
  if (chart && !conditions.some((name) => name.startsWith('loss'))) {
    throw new Error('--chart needs one of the loss conditions.');
  }
}

export async function writeReport({ notes, caveats, runs, results, ratios }, { report, chart }) {
  if (!report && !chart) return;
  const { delayAgainstLoss, delayDistribution, blackoutTimeline } = await import('./charts.js');
  const charts = await Promise.all([
    delayAgainstLoss(results, caveats),
    delayDistribution(runs),
    blackoutTimeline(runs),
  ]);
  if (chart) writeFileSync(chart, charts[0] ?? '');
  if (!report) return;

  const targets = Object.entries(ratios).map(([name, [value, { atLeast, atMost } = {}]]) => {
    const target = atLeast
      ? `at least ${atLeast}`
      : atMost === undefined
        ? ''
        : `at most ${atMost}`;
    return [name, { value, target }];
  });
  const cells = Object.entries(results).flatMap(([name, byContender]) => [
    `<h3>${name}<code>${JSON.stringify(CONDITIONS[name]).replace(/"/g, '').replace(/,/g, ', ')}</code></h3>`,
    table(Object.entries(byContender).map(([contender, row]) => [CONTENDERS[contender], row])),
  ]);
  const page = [
    '<!doctype html><html lang="en"><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<title>Tautline transport benchmark</title><style>${STYLE}</style>`,
    '<h1>Tautline transport benchmark</h1>',
    ...[machine(), ...notes].filter(Boolean).map((note) => `<p>${escaped(note)}</p>`),
    targets.length > 0 ? table(targets) : '',
    ...charts,
    '<h2>Every cell</h2>',
    ...cells,
  ];
  writeFileSync(report, page.join('\n'));
  console.error(`Wrote ${report}.`);
}
