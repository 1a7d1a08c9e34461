/**
 * Runs the replication benchmark's workloads for what they allocate. Each has a process of its own,
 * which compiles in step with the program, so the figure does not depend on how busy the machine is.
 */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

const root = new URL('../../../', import.meta.url).pathname;

/** The benchmark imports the build, and here is given the source. */
const fromSource = {
  name: 'source',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\/dist\// }, ({ path }) => ({
      path: root + path.replace(/.*\/dist\/(.*)\.js$/, '$1.ts'),
    }));
  },
};

async function allocatedKbPerTick(workload, ticks) {
  const { outputFiles } = await build({
    entryPoints: [`${root}test/bench/replication/tautline.ts`],
    tsconfig: `${root}tsconfig.json`,
    alias: { 'tautline/transport': `${root}transport/index.ts` },
    plugins: [fromSource],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const flags = ['--no-concurrent-recompilation', '--no-concurrent-osr', '--input-type=module'];
  const cell = JSON.stringify({ workload, ticks, replication: 'push' });
  const run = promisify(execFile)(process.execPath, [...flags, '-', cell]);
  run.child.stdin.end(outputFiles[0].contents);
  return JSON.parse((await run).stdout).allocatedKbPerTick;
}

test.concurrent.each([
  ['arena', 600, 12],
  ['sparse', 600, 24],
  ['interest', 200, 24],
])('a tick of the %s workload allocates next to nothing', async (workload, ticks, maxKb) => {
  expect(await allocatedKbPerTick(workload, ticks)).toBeLessThan(maxKb);
});
