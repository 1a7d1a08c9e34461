/** Writes a page's code blocks out as files. docs/architecture.md has the convention. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pageAt } from './manual.js';

const CLIENT = `
declare const client: import('tautline/client').Client<
  import('tautline').ShapeOf<typeof import('./game.js').default>
>;`;

export const fileOf = ({ name, line }) => name ?? `line-${line}.ts`;

/** Blank lines lead it, so that an error's line number is the one in the Markdown. */
function moduleOf({ name, text, line }) {
  const needsClient = !name && /\bclient\b/.test(text) && !/\b(const|let) client\b/.test(text);
  return `${'\n'.repeat(line - 1)}${text}\n${needsClient ? CLIENT : ''}`;
}

/** The README's game and HTML come first, for a page to use or replace. */
export function extract(page, folder) {
  const inherited = pageAt('README.md').blocks.filter(({ name }) => name && name !== 'page.ts');
  for (const block of [...inherited, ...page.blocks]) {
    if (block.lang !== 'ts' && !block.name) continue;
    const path = join(folder, fileOf(block));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, block.lang === 'ts' ? moduleOf(block) : block.text);
  }
}

/** The page's shell block that holds these words. */
export const commandsOf = (page, words) =>
  page.blocks.find(({ lang, text }) => lang === 'sh' && text.includes(words)).text;
