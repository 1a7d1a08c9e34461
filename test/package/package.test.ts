/** The packed package, installed in an empty project, used as a user would use it. */
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build, transformSync } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../harness/machine.js';
import { describeWith } from '../harness/needs.js';

const project = process.env.TAUTLINE_INSTALLED_IN;
const node = (...args) =>
  promisify(execFile)(process.execPath, args, { cwd: project, timeout: 40_000 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });

describeWith(['package'], 'the installed package', () => {
  beforeAll(() => {
    cpSync(join(root, 'test/examples'), project, { recursive: true });
    for (const name of ['@types', 'vitest']) {
      symlinkSync(
        join(root, 'node_modules', name),
        join(project, 'node_modules', name),
        'junction',
      );
    }
  });

  test('runs the live example, which prints what it promises and exits by itself', async () => {
    for (const name of ['corridor', 'corridor.live']) {
      const source = readFileSync(join(project, `${name}.ts`), 'utf8');
      writeFileSync(join(project, `${name}.js`), transformSync(source, { loader: 'ts' }).code);
    }
    const { stdout, stderr } = await node('corridor.live.js');
    const { link, corrections, annSees, bobSees } = JSON.parse(stdout);
    expect({ link, corrections, stderr }).toEqual({
      link: 'datachannel',
      corrections: 0,
      stderr: '',
    });
    expect(annSees).toBeCloseTo(20, 0);
    expect(Math.abs(bobSees - annSees)).toBeLessThanOrEqual(0.005);
  });

  test.each([
    ['NodeNext', 'NodeNext'],
    ['ESNext', 'Bundler'],
  ])(
    'has types that the examples compile against, strictly, as %s',
    async (module, moduleResolution) => {
      const compilerOptions = {
        strict: true,
        noEmit: true,
        target: 'ES2022',
        types: ['node'],
        module,
        moduleResolution,
      };
      writeFileSync(
        join(project, 'tsconfig.json'),
        JSON.stringify({ compilerOptions, include: ['*.ts'] }),
      );
      const { stdout } = await node(join(root, 'node_modules/typescript/bin/tsc'));
      expect(stdout).toBe('');
    },
  );

  test('bundles for a browser with no Node code and no shims', async () => {
    const entries = ['', '/client', '/host', '/testing', '/transport', '/jobs'];
    const contents = entries
      .map((entry, i) => `export * as entry${i} from 'tautline${entry}';`)
      .join('');
    const { metafile, warnings } = await build({
      stdin: { contents, resolveDir: project },
      absWorkingDir: project,
      bundle: true,
      format: 'esm',
      write: false,
      metafile: true,
    });
    const foreign = Object.keys(metafile.inputs).filter(
      (path) => !/tautline\/dist|stdin/.test(path),
    );
    expect(foreign).toEqual(['node_modules/simple-peer/simplepeer.min.js']);
    expect(warnings).toEqual([]);
  });
});
