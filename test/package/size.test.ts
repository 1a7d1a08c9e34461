/** What a page downloads for a small game, bundled from the installed package. */
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { describeWith } from '../harness/needs.js';

describeWith(['package'], "a game's client", () => {
  test('loads simple-peer after play has started, and stays within its sizes', async () => {
    const game = readFileSync(new URL('../examples/corridor.ts', import.meta.url), 'utf8');
    const contents = `import { join } from 'tautline/client';
      ${game.replace('export default', 'const game =')}
      join(game, { url: location.origin });`;
    const { outputFiles } = await build({
      stdin: { contents, loader: 'ts', resolveDir: process.env.TAUTLINE_INSTALLED_IN },
      outdir: 'unwritten',
      bundle: true,
      splitting: true,
      minify: true,
      format: 'esm',
      write: false,
    });
    const gzipped = (files) => files.reduce((sum, file) => sum + gzipSync(file.contents).length, 0);
    const first = outputFiles.filter(({ text }) => !text.includes('RTCPeerConnection'));
    expect(first.some(({ text }) => text.includes('WebSocket'))).toBe(true);
    expect(gzipped(first)).toBeLessThan(45_200);
    expect(gzipped(outputFiles)).toBeLessThan(51_200);
  });
});
