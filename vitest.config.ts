import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';
import tsconfig from './tsconfig.json' with { type: 'json' };

/** Tests import the public entries by name, and get the source. */
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([entry, [file]]) => ({
  find: new RegExp(`^${entry}$`),
  replacement: resolve(import.meta.dirname, file),
}));

/** It opens a server. */
const LIVE_EXAMPLE = 'test/examples/lobby.test.ts';

export default defineConfig({
  resolve: { alias },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'virtual',
          include: ['test/{transport,netcode,demo,examples}/**/*.test.ts'],
          exclude: [LIVE_EXAMPLE],
          testTimeout: 60_000,
          isolate: false,
          maxWorkers: 2,
        },
      },
      {
        extends: true,
        test: {
          name: 'real',
          include: ['test/{live,moving,package,docs,browser,network}/**/*.test.ts', LIVE_EXAMPLE],
          testTimeout: 90_000,
          hookTimeout: 90_000,
          // These run on the real clock, so each file gets the machine to itself.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
