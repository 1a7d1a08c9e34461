import { printCells, report, runCells } from '../cells.js';
import arena from './game.js';

/** Bots that send less than this share of their packets were short of CPU. */
const KEPT_UP = 0.9;

export async function capacitySuite({ quick }) {
  const [seconds, repeats] = quick ? [3, 1] : [8, 3];
  const cell = (file, settings) => [new URL(file, import.meta.url), { ...settings, seconds }];
  const arenaOf = (players, isMoving) => cell('arena-server.ts', { players, isMoving });
  const sizes = quick ? [200] : [50, 100, 200];
  const bySize = (name, make) => Object.fromEntries(sizes.map((size) => [name + size, make(size)]));
  const results = await runCells(
    {
      ...bySize('moving', (size) => arenaOf(size, true)),
      ...(!quick && { idle100: arenaOf(100, false) }),
    },
    repeats,
  );
  // The bare channel is given the packets that the arena was seen to move.
  const bare = (players) => cell('bare-server.ts', { ...results[`moving${players}`], players });
  Object.assign(results, await runCells(bySize('bare', bare), repeats));
  printCells(results);

  const { tickRate } = arena.schema.settings;
  const strained = sizes.filter((size) =>
    ['moving', 'bare'].some((name) => results[name + size].upHz < KEPT_UP * tickRate),
  );
  if (strained.length > 0) {
    console.log(
      `This machine was too busy to keep ${strained.join(' or ')} bots at ${tickRate} Hz.`,
    );
  }
  const cpu = (over, under) => results[over].cpuPercent / results[under].cpuPercent;
  const ratios = {
    cpuVsBareChannel: [cpu('moving200', 'bare200'), { atMost: 1.5 }],
    ...(!quick && {
      cpuVsBareChannel100: [cpu('moving100', 'bare100')],
      idleVsMoving: [cpu('idle100', 'moving100')],
    }),
  };
  return { tooBusy: strained.length > 0, ...report(ratios, results) };
}
