/** `npm run bench -- SUITE [--quick] [--json]`. */
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { jobsSuite } from './jobs/suite.js';
import { replicationSuite } from './replication/suite.js';

const SUITES = { replication: replicationSuite, jobs: jobsSuite };
const USAGE = `Usage: npm run bench -- ${Object.keys(SUITES).join('|')} [--quick] [--json]`;

function parse() {
  try {
    const options = { quick: { type: 'boolean' }, json: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (positionals.length !== 1 || !Object.hasOwn(SUITES, positionals[0]))
      throw new Error('Name one suite.');
    return { ...values, suite: SUITES[positionals[0]] };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { suite, quick, json } = parse();
if (!existsSync(new URL('node_modules', import.meta.url))) {
  console.error('Installing the peers.');
  execSync('npm ci --silent', { cwd: new URL('.', import.meta.url), stdio: 'inherit' });
}
console.log(
  `Node ${process.version}, ${cpus().length} cores, ${process.arch}, ${cpus()[0]?.model}`,
);
const figures = await suite({ quick });
if (json) console.log(JSON.stringify(figures));
