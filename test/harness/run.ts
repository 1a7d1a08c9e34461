/**
 * `npm test`. Does everything that needs the registry first, then runs vitest inside a network
 * namespace of its own where it can, so that no test can send a packet off this machine.
 */
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
};

const isRoot = process.getuid?.() === 0;
const run = (command, args, cwd = root) =>
  execFileSync(command, args, { cwd, stdio: 'inherit', shell: process.platform === 'win32' });

function installPrograms() {
  if (isRoot && onPath('apt-get')) {
    const missing = Object.entries(DEBIAN_PACKAGES).flatMap(([tool, name]) =>
      onPath(tool) ? [] : name,
    );
    if (!chromiumPath()) missing.push('chromium');
    if (missing.length === 0) return;
    process.env.DEBIAN_FRONTEND = 'noninteractive';
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing]);
  } else if (!chromiumPath()) {
    run('npx', ['playwright-core', 'install', 'chromium']);
  }
}

/** What a user gets: the packed package, installed in an empty project. Packing builds it. */
function installPackage(project) {
  run('npm', ['pack', '--silent', '--pack-destination', project]);
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run('npm', ['install', '--silent', '--prefer-offline', `./${tarball}`], project);
}

function isolated(command) {
  const unshare = ['unshare', ...(isRoot ? [] : ['--map-root-user']), '--net', 'sh', '-ec'];
  if (spawnSync(unshare[0], [...unshare.slice(1), PREPARE_NAMESPACE]).status !== 0) return command;
  process.env.TAUTLINE_OWN_NAMESPACE = '1';
  return [...unshare, `${PREPARE_NAMESPACE} exec "$@"`, 'sh', ...command];
}

const project = mkdtempSync(join(tmpdir(), 'tautline-'));
try {
  try {
    installPrograms();
  } catch (error) {
    console.error(`Set-up failed, so the suites that need it will say so: ${error.message}`);
  }
  installPackage(project);
  process.env.TAUTLINE_INSTALLED_IN = project;
  const vitest = [process.execPath, join(root, 'node_modules/vitest/vitest.mjs'), 'run'];
  const [command, ...args] = isolated([...vitest, ...process.argv.slice(2)]);
  // Ctrl-C reaches vitest too; this process outlives it, to clean up.
  process.on('SIGINT', () => {});
  const [status] = await once(spawn(command, args, { cwd: root, stdio: 'inherit' }), 'exit');
  process.exitCode = status ?? 1;
} finally {
  rmSync(project, { recursive: true, force: true });
}
