import { printCells, report, runCells } from '../cells.js';

export async function replicationSuite({ quick }) {
  const cell = (file, workload, ticks, extra) => [
    new URL(file, import.meta.url),
    { workload, ticks: quick ? ticks / 5 : ticks, ...extra },
  ];
  const ours = (workload, ticks, replication = 'push') =>
    cell('tautline.ts', workload, ticks, { replication });
  const theirs = (workload, ticks) => cell('colyseus.ts', workload, ticks);
  const results = await runCells(
    {
      arena: ours('arena', 6000),
      arenaColyseus: theirs('arena', 6000),
      sharedArena: ours('sharedArena', 6000),
      sharedArenaColyseus: theirs('sharedArena', 6000),
      sparse: ours('sparse', 3000),
      sparseColyseus: theirs('sparse', 3000),
      sparseLarge: ours('sparseLarge', 3000),
      sparseLargePolled: ours('sparseLarge', 600, 'poll'),
      interest: ours('interest', 1500),
      interestColyseus: theirs('interest', 750),
      avatars: cell('avatars.ts', 'avatars', 1000),
      allChange: ours('allChange', 1500),
      allChangePolled: ours('allChange', 1500, 'poll'),
    },
    quick ? 1 : 3,
  );
  printCells(results);

  const bytes = (over, under) =>
    results[over].bytesPerClientTick / results[under].bytesPerClientTick;
  const cpu = (over, under) => results[over].microsPerTick / results[under].microsPerTick;
  const allocations = ['arena', 'sparse', 'interest'].map(
    (name) => results[name].allocatedKbPerTick,
  );
  return report(
    {
      bytesVsColyseusArena: [bytes('arenaColyseus', 'arena'), { atLeast: 2.5 }],
      bytesVsColyseusSparse: [bytes('sparseColyseus', 'sparse'), { atLeast: 1.5 }],
      bytesVsColyseusInterest: [bytes('interestColyseus', 'interest'), { atLeast: 2 }],
      cpuVsColyseusArena: [cpu('arenaColyseus', 'arena'), { atLeast: 1.5 }],
      cpuVsColyseusInterest: [cpu('interestColyseus', 'interest'), { atLeast: 2.5 }],
      cpuVsColyseusSparse: [cpu('sparseColyseus', 'sparse'), { atLeast: 0.33 }],
      pushVsPolling: [cpu('sparseLargePolled', 'sparseLarge'), { atLeast: 10 }],
      worstAllocatedKbPerTick: [Math.max(...allocations), { atMost: 20 }],
      costAtTenTimesTheWorld: [cpu('sparseLarge', 'sparse'), { atMost: 2.5 }],
      cpuVsColyseusSharedArena: [cpu('sharedArenaColyseus', 'sharedArena')],
      pushVsPollingAllChange: [cpu('allChangePolled', 'allChange')],
    },
    results,
  );
}
