/** How the command loads a game's files. */
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as pathTo } from 'node:path';
import { pathToFileURL } from 'node:url';
import { join } from 'tautline/client';
import { expect, onTestFinished, test } from 'vitest';
import corridor from '../examples/corridor.js';
import { projectWith, refusalOf, started } from '../harness/command.js';
import { describeWith } from '../harness/needs.js';
import { soon } from '../live/party.js';

/** A game's file that prints `found`. */
const printing = (source) => `${source}
  console.log(JSON.stringify({ found }));
  export { default } from './corridor.js';`;
const foundBy = async (cwd, file = 'game.ts') =>
  (await started(cwd, `serve ${file}`)).logs[0].found;

describeWith(['package'], "a game's files", () => {
  test.each(['commonjs', 'module'])('run as in a bundle, in a package of type %s', async (type) => {
    const cwd = projectWith({
      'package.json': { type },
      'map.json': { width: 3 },
      'parts/index.ts': 'export enum Team { Red = 4 }',
      'counter.ts': 'export const runs = (globalThis.runs = (globalThis.runs ?? 0) + 1);',
      'plain.js': "import './counter.ts'; { using nothing = null; } export const plain = 5;",
      'game.ts': printing(`
        import { trace } from '@opentelemetry/api';
        import { runs } from './counter';
        import map from './map.json';
        import { Team } from './parts';
        import { plain } from './plain.js';
        const found: unknown[] = [typeof trace.getTracer, map.width, Team.Red, plain, runs];
        const named = (_: unknown, { name }: ClassMethodDecoratorContext) => void found.push(name);
        class Door { @named open() {} }
        { using door = { [Symbol.dispose]: () => found.push('disposed') }; }
        found.push(await Promise.resolve(globalThis.runs), import.meta.resolve('./map.json'));`),
    });
    const map = pathToFileURL(realpathSync(pathTo(cwd, 'map.json'))).href;
    expect(await foundBy(cwd)).toEqual(['function', 3, 4, 5, 1, 'open', 'disposed', 1, map]);
  });

  test('follow the tsconfig beside them, also those that mention import.meta', async () => {
    const compilerOptions = {
      experimentalDecorators: true,
      useDefineForClassFields: false,
      paths: { '@parts/*': ['./parts/*'] },
    };
    const game = projectWith({
      'tsconfig.json': { compilerOptions },
      'parts/speed.ts': 'export const speed = 7;',
      'game.ts': printing(`
        import { speed } from '@parts/speed';
        const found: unknown[] = [speed, import.meta.url.endsWith('/game.ts')];
        const named = (_: object, name: string) => void found.push(name);
        class Door { @named width?: number; }
        found.push(Object.keys(new Door()));`),
    });
    expect(await foundBy(tmpdir(), pathTo(game, 'game.ts'))).toEqual([7, true, 'width', []]);
  });

  test('get the running Tautline where none is installed, and errors that name their lines', async () => {
    const cwd = mkdtempSync(pathTo(tmpdir(), 'tautline-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const game = `import { Refusal } from 'tautline';
      import game from './corridor.js';
      interface Unused {}
      export default game.withRules({
        onJoin() { throw new Refusal('Closed for today.'); },
        onClose() { throw new Error('Cannot save.'); },
      });`;
    const { url, logs, child } = await started(
      projectWith({ 'game.ts': game }, cwd),
      'serve game.ts',
    );
    await expect(join(corridor, { url })).rejects.toThrow('Closed for today.');
    child.kill();
    await soon(() => logs.find(({ rule }) => rule)?.err.stack).toMatch(/game\.ts:6:/);
  });

  test('do not run on half of a tsconfig', async () => {
    const cwd = projectWith({ 'tsconfig.json': { extends: 'our-base/tsconfig.json' } });
    expect(await refusalOf(cwd, 'serve corridor.ts')).toMatch(
      /Cannot read .*tsconfig.json: File 'our-base\/tsconfig.json' not found. If it extends a package/,
    );
  });

  test('are named in one line when an import is wrong', async () => {
    const cwd = projectWith({
      'lost.ts': "import './nowhere.js';",
      'named.ts': "\nimport { nothing } from './corridor.js'; nothing();",
      'typo.mjs': '\n\nexport default {;',
    });
    const lines = ['lost.ts', 'named.ts', 'typo.mjs'].map((it) => refusalOf(cwd, `serve ${it}`));
    expect(await Promise.all(lines)).toEqual([
      expect.stringMatching(/^error: lost.ts: Cannot find module .*nowhere.js/),
      expect.stringMatching(/^error: named.ts:2: .* export named 'nothing'/),
      expect.stringMatching(/^error: typo.mjs:3: Expected identifier/),
    ]);
  });
});
