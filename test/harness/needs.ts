import { existsSync } from 'node:fs';
import { describe } from 'vitest';
import { chromiumPath, onPath } from './machine.js';

/** Each gives the reason why it is not met, or nothing. */
const NEEDS = {
  chromium: () => !chromiumPath() && 'Chromium is not installed',
  firefox: () => !onPath('firefox-esr') && 'firefox-esr is not installed',
  coturn: () => !onPath('turnserver') && 'coturn is not installed',
  openssl: () => !onPath('openssl') && 'openssl is not installed',
  redis: () => !onPath('redis-server') && 'redis-server is not installed',
  valkey: () => !onPath('valkey-server') && 'valkey-server is not installed',
  package: () =>
    !process.env.TAUTLINE_INSTALLED_IN && 'only `npm test` installs the packed package',
  'package from git': () =>
    !process.env.TAUTLINE_INSTALLED_FROM_GIT_IN && 'only `npm test` installs the package from git',
  namespaces() {
    if (!process.env.TAUTLINE_OWN_NAMESPACE) {
      return 'it needs Linux network namespaces, and to be started by `npm test`';
    }
    if (!existsSync('/dev/net/tun')) return 'there is no /dev/net/tun';
    const missing = ['nft', 'python3', 'nsenter'].find((program) => !onPath(program));
    return missing && `${missing} is not installed`;
  },
};

/** A suite that is skipped, with the reason, where it cannot run. In CI that is a failure. */
export function describeWith(needs, name, body) {
  const reason = needs.map((need) => NEEDS[need]()).find(Boolean);
  if (!reason) return describe(name, body);
  if (process.env.CI) throw new Error(`"${name}" cannot be skipped in CI: ${reason}.`);
  console.warn(`Skipping "${name}": ${reason}.`);
  return describe.skip(name, body);
}
