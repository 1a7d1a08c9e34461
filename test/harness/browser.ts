import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { chromiumPath } from './machine.js';

export const scratchFolder = () =>
  mkdtempSync(join(process.env.TAUTLINE_INSTALLED_IN ?? tmpdir(), 'scratch-'));

/** `prefix` is a command to start it under, such as one that enters a namespace. */
export function launchChromium(prefix = [], options = {}) {
  const executablePath = join(scratchFolder(), 'chromium');
  const script = `#!/bin/sh\nexec ${prefix.join(' ')} "${chromiumPath()}" "$@"\n`;
  writeFileSync(executablePath, script, { mode: 0o755 });
  return chromium.launch({
    executablePath: prefix.length > 0 ? executablePath : chromiumPath(),
    args: ['--disable-gpu', '--disable-quic'],
    ...options,
  });
}

/** Opens a page that keeps whatever it throws or logs as an error in `page.problems`. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage(options);
  page.problems = [];
  page.on('pageerror', (error) => page.problems.push(error.message));
  page.on('console', (line) => line.type() === 'error' && page.problems.push(line.text()));
  await page.goto(url);
  return page;
}

/** A folder with a page that runs `entry`, bundled against the built package. */
export async function bundlePage(entry, alias) {
  const outdir = scratchFolder();
  await build({
    entryPoints: { page: entry },
    outdir,
    alias,
    bundle: true,
    splitting: true,
    format: 'esm',
    tsconfigRaw: {},
  });
  const html = '<link rel="icon" href="data:,"><script type="module" src="page.js"></script>';
  writeFileSync(join(outdir, 'index.html'), html);
  return outdir;
}
