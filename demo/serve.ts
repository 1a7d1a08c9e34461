/** `npm start`: bundles the arena's page, and serves it beside the game. */
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { serve } from 'tautline/server';
import arena from './arena/game.js';

const inArena = (path: string): string => fileURLToPath(new URL(`arena/${path}`, import.meta.url));

try {
  const { values } = parseArgs({
    options: { port: { type: 'string', default: '4000' }, host: { type: 'string' } },
  });
  await build({
    entryPoints: ['index.html', 'style.css', 'page.ts'].map(inArena),
    outdir: inArena('dist'),
    loader: { '.html': 'copy' },
    bundle: true,
    splitting: true,
    format: 'esm',
    minify: true,
    sourcemap: true,
    // Resolve `tautline` as a user's bundler would, to the built package.
    tsconfigRaw: {},
  });
  const server = await serve(arena, {
    port: Number(values.port),
    host: values.host,
    page: inArena('dist'),
  });
  console.log(`The arena is at ${server.url}. Open it in two windows.`);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close());
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
