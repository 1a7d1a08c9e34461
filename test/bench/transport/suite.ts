import { percentile, printCells, report } from '../cells.js';
import { CONDITIONS, CONTENDERS, QUICK } from './conditions.js';
import { figuresOf } from './figures.js';
import { startRealLinks } from './real-links.js';
import { checkOutputs, writeReport } from './report.js';
import { startSimulatedLinks } from './simulated-links.js';

/** Whole conditions run together, so that a busy spell falls on all their contenders alike. */
const CONDITIONS_AT_ONCE = { full: 3, quick: QUICK.length };
/** Past this, at the 99th percentile, the machine's own lateness shows in the figures. */
const BUSY_MS = 8;
/** WebSocket's figure over ours, in the cell where that is least. */
const NOT_CLEARLY_WORSE = 0.8;

function pick(given, known, flag) {
  const unknown = given?.find((name) => !Object.hasOwn(known, name));
  if (unknown === undefined) return given ?? Object.keys(known);
  throw new Error(`--${flag} ${unknown} is not one of: ${Object.keys(known).join(', ')}.`);
}

function atLeast(least, given, flag) {
  if (Number.isInteger(Number(given)) && Number(given) >= least) return Number(given);
  throw new Error(`--${flag} is ${given}. Give a whole number of ${least} or more.`);
}

const latenessOf = (batch) => percentile([0, ...batch.map(({ lateMs = 0 }) => lateMs)], 0.5);

/** A batch that ran in a busy spell is run again, whole, up to `tries` times. */
async function runAll(links, { conditions, contenders, seconds, repeats, atOnce, tries }) {
  const batches = [];
  for (let repeat = 1; repeat <= repeats; repeat++) {
    for (let first = 0; first < conditions.length; first += atOnce) {
      const together = conditions.slice(first, first + atOnce);
      console.error(`[${repeat}/${repeats}] ${together.join(', ')}`);
      const cells = together.flatMap((condition) =>
        contenders.map((contender) => ({ condition, contender })),
      );
      let batch;
      for (let tried = 0; tried < tries && (!batch || latenessOf(batch) > BUSY_MS); tried++) {
        if (batch) console.error(`Timers ran ${latenessOf(batch).toFixed(1)} ms late. Again.`);
        batch = await links.run(cells.filter(links.canRun ?? Boolean), seconds);
      }
      batches.push(batch);
    }
  }
  return batches;
}

/** A target whose cells were not run is left out. */
function ratiosOf(results) {
  const versus = (condition, figure, floorMs = 0) =>
    (results[condition]?.webSocket?.[figure] - floorMs) /
    (results[condition]?.tautline?.[figure] - floorMs);
  const ours = Object.keys(results).filter((name) => results[name].tautline);
  const steady = ours.filter((name) => !CONDITIONS[name].blackoutMs);
  const { rttMs } = CONDITIONS.loss0.network;
  const least = (figure) =>
    Math.min(
      ...ours.flatMap((name) => ['P50', 'P99'].map((share) => versus(name, figure + share))),
    );
  const shared = results.largeShared?.tautline?.downloadKBps;
  const ratios = {
    addedDelayVsWebSocket10: [versus('loss10', 'inputP99', rttMs / 2), { atLeast: 5 }],
    addedDelayVsWebSocket20: [versus('loss20', 'inputP99', rttMs / 2), { atLeast: 7 }],
    inputsLost: [
      steady.length ? steady.reduce((lost, name) => lost + results[name].tautline.lost, 0) : NaN,
      { atMost: 0 },
    ],
    snapshotAgeVsWebSocket20: [versus('largeLoss20', 'ageP99'), { atLeast: 4 }],
    blackoutRecoveryRtts: [results.blackout2000?.tautline?.recovery / rttMs, { atMost: 4 }],
    worstDelayVsWebSocket: [least('input'), { atLeast: NOT_CLEARLY_WORSE }],
    worstAgeVsWebSocket: [least('age'), { atLeast: NOT_CLEARLY_WORSE }],
    downloadShare: [
      (1000 * shared) / CONDITIONS.largeShared.network.bytesPerSecond,
      { atLeast: 0.25 },
    ],
  };
  return Object.fromEntries(Object.entries(ratios).filter(([, [value]]) => Number.isFinite(value)));
}

export async function transportSuite(flags) {
  const { quick, simulated } = flags;
  const plan = {
    conditions: pick(flags.condition ?? (quick ? QUICK : undefined), CONDITIONS, 'condition'),
    contenders: pick(flags.contender, CONTENDERS, 'contender'),
    seconds: atLeast(13, flags.seconds ?? (quick ? 20 : 30), 'seconds'),
    repeats: atLeast(1, flags.repeats ?? (quick ? 1 : 3), 'repeats'),
    tries: quick ? 1 : 2,
    atOnce: CONDITIONS_AT_ONCE[quick ? 'quick' : 'full'],
  };
  checkOutputs(flags, plan.conditions);
  if (!simulated && !flags.hasNamespaces) {
    throw new Error(
      'Real loss needs Linux network namespaces and /dev/net/tun, which this machine does not give. Add --simulated to run on the simulated link, which has no TCP or SCTP in it.',
    );
  }
  const links = simulated ? startSimulatedLinks() : await startRealLinks();
  const batches = await runAll(links, plan).finally(links.stop);
  const runs = batches.flat();
  if (runs.length === 0) throw new Error('The simulated link cannot run those cells.');

  const results = {};
  const flat = {};
  for (const { condition, contender } of runs) {
    const same = runs.filter((run) => run.condition === condition && run.contender === contender);
    results[condition] ??= {};
    results[condition][contender] ??= figuresOf(same, CONDITIONS[condition]);
    flat[condition + contender[0].toUpperCase() + contender.slice(1)] =
      results[condition][contender];
  }
  const method = `${links.label}. ${plan.repeats} × ${plan.seconds} s a cell; times in ms.`;
  console.log(method);
  for (const [name, cells] of Object.entries(results)) {
    console.log(name, JSON.stringify(CONDITIONS[name]));
    printCells(cells);
  }
  const ratios = ratiosOf(results);
  const lateMs = Math.max(...batches.map(latenessOf));
  const warning =
    lateMs > BUSY_MS
      ? `This machine was too busy to keep time: timers ran ${lateMs.toFixed(1)} ms late. Run it again when it is quiet.`
      : '';
  const figures = report({ ...ratios, lateMs: [lateMs, { atMost: BUSY_MS }] }, flat);
  if (warning) console.log(warning);
  await writeReport(
    {
      notes: [method, warning],
      caveats: [simulated && links.label, warning].filter(Boolean),
      runs,
      results,
      ratios,
    },
    flags,
  );
  return { simulated: Boolean(simulated), tooBusy: Boolean(warning), ...figures };
}
