/** Runs a user's TypeScript or JavaScript file, and gives its default export. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildFailure, build, type Plugin } from 'esbuild';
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
      return isPackage ? { path: pathToFileURL(found.path).href, external: true } : undefined;
    });
  },
};

/** Throws one line that says where the file is wrong. */
export async function loadDefault(file: string): Promise<unknown> {
  const folder = await mkdtemp(join(tmpdir(), 'tautline-'));
  try {
    const outfile = join(folder, 'module.mjs');
    await build({
      entryPoints: [resolve(file)],
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      sourcemap: 'inline',
      logLevel: 'silent',
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(file).href) },
      plugins: [packagesInPlace],
    });
    return ((await import(pathToFileURL(outfile).href)) as { default: unknown }).default;
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>)?.errors ?? [];
    const where = first?.location ? `${first.location.file}:${first.location.line}` : file;
    throw new Error(`${where}: ${first?.text ?? messageOf(error)}`);
  } finally {
    await rm(folder, { recursive: true });
  }
}
