/** Node's module hooks for a user's files, which lie above those of tsx. They work on either thread. */
import { readFileSync } from 'node:fs';
import type { ModuleFormat, ResolveFnOutput, ResolveHook } from 'node:module';
import { compileFunction } from 'node:vm';

let entries: ReadonlyMap<string, string>;

/** Takes the URL of each of the package's entry points, by its name. */
export function initialize(urls: ReadonlyMap<string, string>): void {
  entries = urls;
}

export const resolve: ResolveHook = (specifier, context, next) => {
  // `tautline` is the running copy. Another's classes, such as `Refusal`, would not be recognised.
  const url = entries.get(specifier);
  if (url) return { url, shortCircuit: true };
  const found = next(specifier, context);
  return found instanceof Promise ? found.then(asInABundle) : asInABundle(found);
};

/** The page bundles the same files, and to a bundler they are ES modules whatever package.json says. */
function asInABundle(found: ResolveFnOutput): ResolveFnOutput {
  if (!found.url.startsWith('file:') || found.url.includes('/node_modules/')) return found;
  // tsx marks the URL of a file that it takes for CommonJS, and a file with two URLs would run twice.
  const url = new URL(found.url.replace(/(\?|%3F)tsx-.*/, ''));
  const isModule = url.pathname.endsWith('.js')
    ? found.format === 'module' || !isScript(url)
    : /\.(m[jt]s|[jt]sx|ts)$/.test(url.pathname);
  // This format has tsx compile JavaScript too, for its newer syntax and the lines of its errors.
  return isModule ? { url: url.href, format: 'module-typescript' as ModuleFormat } : found;
}

/** Node's own test for CommonJS: a file with `import` or `export` does not compile as a function. */
function isScript(file: URL): boolean {
  try {
    return Boolean(compileFunction(readFileSync(file, 'utf8')));
  } catch {
    return false;
  }
}
