/** `npm start`: serves the arena's game, its page at `/`, and the lab at `/lab/`. */
import { parseArgs } from 'node:util';
import { serve } from 'tautline/server';
import arena from './arena/game.js';
import { bundleArena, bundleLab, inDemo } from './bundle.js';

try {
  const { values } = parseArgs({
    options: { port: { type: 'string', default: '4000' }, host: { type: 'string' } },
  });
  await Promise.all([bundleArena(inDemo('dist')), bundleLab(inDemo('dist/lab'), '../')]);
  const server = await serve(arena, {
    port: Number(values.port),
    host: values.host,
    page: inDemo('dist'),
  });
  console.log(
    `The arena is at ${server.url}. Open it in two windows.\nThe lab is at ${server.url}/lab/`,
  );
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close());
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
