/** Runs a user's TypeScript or JavaScript file, and gives its default export. */
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildFailure, build, type Plugin, transform } from 'esbuild';
import { messageOf } from '../../transport/errors.js';

/** Packages stay where they are, so that their own files are found, and `tautline` is this copy. */
const packagesInPlace: Plugin = {
  name: 'packages in place',
  setup(bundler) {
    bundler.onResolve({ filter: /^tautline(\/|$)/ }, ({ path }) => ({
      path: import.meta.resolve(path),
      external: true,
    }));
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || kind === 'entry-point') return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
      const isPackage = /[\\/]node_modules[\\/]/.test(found.path);
      const place = kind === 'require-call' ? found.path : pathToFileURL(found.path).href;
      return isPackage ? { path: place, external: true } : undefined;
    });
  },
};

/** Each module still finds the files beside it, though the bundle lies elsewhere. */
const ownLocations: Plugin = {
  name: 'own locations',
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      const [file, folder] = [JSON.stringify(path), JSON.stringify(dirname(path))];
      const define = {
        'import.meta.url': JSON.stringify(pathToFileURL(path).href),
        'import.meta.filename': file,
        'import.meta.dirname': folder,
        __filename: file,
        __dirname: folder,
      };
      const settings = { loader: 'ts', sourcefile: path, sourcemap: 'inline', define } as const;
      return { contents: (await transform(source, settings)).code };
    });
  },
};

/** The innermost line of the user's own in a stack trace. */
function lineIn(error: unknown, sources: readonly string[]): string | undefined {
  const frames = (error instanceof Error && error.stack?.split('\n')) || [];
  for (const frame of frames) {
    const source = sources.find((path) => frame.includes(`${path}:`));
    if (source) return `${relative('', source)}:${/:(\d+):\d+\)?$/.exec(frame)?.[1]}`;
  }
  return undefined;
}

/** Throws one line that says where the file is wrong. */
export async function loadDefault(file: string): Promise<unknown> {
  const folder = await mkdtemp(join(tmpdir(), 'tautline-'));
  let sources: string[] = [];
  try {
    const outfile = join(folder, 'module.mjs');
    const requireFrom = JSON.stringify(resolve(file));
    const { metafile } = await build({
      entryPoints: [resolve(file)],
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      sourcemap: 'inline',
      logLevel: 'silent',
      metafile: true,
      banner: {
        js: `const require = (await import('node:module')).createRequire(${requireFrom});`,
      },
      plugins: [packagesInPlace, ownLocations],
    });
    sources = Object.keys(metafile.inputs).map((path) => resolve(path));
    return ((await import(pathToFileURL(outfile).href)) as { default: unknown }).default;
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>)?.errors ?? [];
    const where = first?.location
      ? `${first.location.file}:${first.location.line}`
      : (lineIn(error, sources) ?? file);
    throw new Error(`${where}: ${first?.text ?? messageOf(error)}`);
  } finally {
    await rm(folder, { recursive: true });
  }
}
