/** Readies this machine for real links: the programs that they need, and a namespace to run in. */
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { chromiumPath, onPath, root } from './machine.js';

/** Chromium offers no WebRTC candidates without a default route, even one that leads nowhere. */
const PREPARE_NAMESPACE = `
  ip link set lo up
  ip link add nowhere type veth peer name nowhere-peer
  ip address add 10.99.0.1/24 dev nowhere
  ip link set nowhere up
  ip link set nowhere-peer up
  ip route add default dev nowhere
`;
const DEBIAN_PACKAGES = {
  ip: 'iproute2',
  nft: 'nftables',
  python3: 'python3',
  nsenter: 'util-linux',
  'firefox-esr': 'firefox-esr',
  turnserver: 'coturn',
  openssl: 'openssl',
  'redis-server': 'redis-server',
  'valkey-server': 'valkey-server',
};
/** Debian 12 has Valkey only here. Nothing else is taken from it, as apt prefers the release. */
const BACKPORTS = 'deb http://deb.debian.org/debian bookworm-backports main\n';

const isRoot = process.getuid?.() === 0;
const isDebian12 = () => readFileSync('/etc/os-release', 'utf8').includes('CODENAME=bookworm');
export const run = (command, args, cwd = root) =>
  execFileSync(command, args, { cwd, stdio: 'inherit', shell: process.platform === 'win32' });

export function installPrograms(programs = [...Object.keys(DEBIAN_PACKAGES), 'chromium']) {
  const lacksChromium = programs.includes('chromium') && !chromiumPath();
  if (isRoot && onPath('apt-get')) {
    const missing = Object.entries(DEBIAN_PACKAGES).flatMap(([tool, name]) =>
      onPath(tool) || !programs.includes(tool) ? [] : name,
    );
    if (lacksChromium) missing.push('chromium');
    if (missing.length === 0) return;
    process.env.DEBIAN_FRONTEND = 'noninteractive';
    if (missing.includes('valkey-server') && isDebian12())
      writeFileSync('/etc/apt/sources.list.d/tautline-backports.list', BACKPORTS);
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing]);
  } else if (lacksChromium) {
    run('npx', ['playwright-core', 'install', 'chromium']);
  }
}

/** The command, wrapped to run in a network namespace of its own where that can be made. */
export function isolated(command) {
  const unshare = ['unshare', ...(isRoot ? [] : ['--map-root-user']), '--net', 'sh', '-ec'];
  if (spawnSync(unshare[0], [...unshare.slice(1), PREPARE_NAMESPACE]).status !== 0) return command;
  process.env.TAUTLINE_OWN_NAMESPACE = '1';
  return [...unshare, `${PREPARE_NAMESPACE} exec "$@"`, 'sh', ...command];
}
