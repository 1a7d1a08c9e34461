#!/usr/bin/env node
/** The `tautline` command. */
import { readFileSync, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { levels, pino } from 'pino';
import { messageOf } from '../../transport/errors.js';
import { type Game, isGame } from '../game/define-game.js';
import type { Authenticate } from '../relay/authentication.js';
import { loadDefault } from './load-module.js';
import { type Relay, type RelayOptions, relay } from './relay.js';
import { serve } from './serve.js';
import { reportToSupervisor, superviseWorkers, supervisorsStore, workerIndex } from './workers.js';

interface Flags extends Omit<RelayOptions, 'authenticate' | 'tls' | 'log' | 'server'> {
  readonly port: number;
  readonly authenticate?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly logLevel: string;
  readonly workers: number;
}

const wholeUpTo =
  (max: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text.trim()) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 0 to ${max}.`);
  };
const port = wholeUpTo(65_535);
const count = wholeUpTo(1e9);
const list = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
const word = (text: string): string => text.trim();

const FLAGS: [flag: string, help: string, parse: (text: string) => unknown, fallback?: unknown][] =
  [
    ['--port <number>', 'the TCP port', port, 4000],
    [
      '--host <address>',
      'the address to listen on; 0.0.0.0 admits other machines',
      word,
      '127.0.0.1',
    ],
    ['--path <path>', 'take only the WebSockets to this path, such as /play', word],
    ['--udp-port <number>', "the UDP port (default: the TCP port's number)", port],
    ['--public-address <ip>', 'the address that clients send UDP to, behind NAT or a proxy', word],
    [
      '--public-udp-port <number>',
      'the UDP port that they send to, if a router maps another',
      port,
    ],
    ['--page <folder>', 'files to serve on the same port', word],
    ['--origins <list>', "pages that may connect, besides the server's own and localhost", list],
    ['--authenticate <file>', 'a module whose default export admits or refuses each client', word],
    ['--tls-cert <file>', 'a certificate chain in PEM, for HTTPS', word],
    ['--tls-key <file>', 'its private key', word],
    ['--proxies <number>', 'how many proxies stand in front and add to X-Forwarded-For', count],
    ['--stun <list>', 'STUN servers for clients, such as stun:example.com:3478', list],
    ['--turn <list>', 'TURN servers for clients, such as turn:example.com:3478', list],
    ['--turn-secret <text>', "coturn's static-auth-secret", word],
    ['--workers <number>', 'processes to run, each on the next port', wholeUpTo(256), 1],
    ['--redis <url>', 'share rooms with every process that has this Redis or Valkey', word],
    ['--public-url <url>', 'where clients reach this very process; {port} is its port', word],
    ['--lease-ms <number>', 'the silence after which rooms are taken over (default: 4000)', count],
    [
      '--drain-ms <number>',
      'the wait for matches that cannot be handed on (default: 600000)',
      count,
    ],
    ['--metrics-port <number>', 'serve /metrics on this port', port],
    ['--metrics-host <address>', 'the address for metrics (default: 127.0.0.1)', word],
    ['--max-connections <number>', 'players, and apart from them guests (default: 2000)', count],
    ['--max-per-address <number>', 'WebSockets, and seats, of one address (default: 512)', count],
    ['--max-handshakes <number>', 'unfinished handshakes (default: 1000)', count],
    ['--max-rooms <number>', 'rooms (default: 1000)', count],
    ['--max-rooms-per-address <number>', 'rooms opened by one address (default: 256)', count],
    ['--max-guesses <number>', 'wrong room codes from one address at once (default: 100)', count],
    [
      '--max-checkpoint-bytes <number>',
      "for all hosted rooms' checkpoints (default: 512000000)",
      wholeUpTo(1e12),
    ],
    ['--forwarded-bytes-per-second <number>', 'for each guest, each way (default: 256000)', count],
  ];

function withFlags(command: Command): Command {
  const named = (option: Option): Option =>
    option.env(`TAUTLINE_${option.name().toUpperCase().replaceAll('-', '_')}`);
  for (const [flag, help, parse, fallback] of FLAGS) {
    command.addOption(named(new Option(flag, help)).argParser(parse).default(fallback));
  }
  const level = new Option('--log-level <level>', 'the least that is logged');
  return command.addOption(
    named(level)
      .choices([...Object.keys(levels.values), 'silent'])
      .default('info'),
  );
}

async function run(flags: Flags, start: (options: RelayOptions) => Promise<Relay>): Promise<void> {
  const { tlsCert, tlsKey, page } = flags;
  if (!tlsCert !== !tlsKey) throw new Error('Give --tls-cert and --tls-key together.');
  if (flags.workers < 1) throw new Error('--workers: give 1 or more.');
  if (flags.workers > 1 && flags.publicUrl?.includes('{port}') === false) {
    throw new Error(
      '--public-url: with --workers it needs {port}, as each has an address of its own.',
    );
  }
  if (page !== undefined && !statSync(page, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`--page: ${page} is not a folder.`);
  }
  for (const secret of [tlsKey, flags.authenticate]) {
    if (page && secret && resolve(secret).startsWith(join(resolve(page), sep))) {
      throw new Error(`--page would serve ${secret} to anyone. Keep it outside that folder.`);
    }
  }
  const authenticate =
    flags.authenticate === undefined ? undefined : await loadDefault(flags.authenticate);
  if (flags.authenticate !== undefined && typeof authenticate !== 'function') {
    throw new Error(`${flags.authenticate}: its default export is not a function.`);
  }
  const tls =
    tlsCert && tlsKey ? { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) } : undefined;
  const log = pino({ level: flags.logLevel });
  if (flags.workers > 1 && workerIndex === undefined) {
    superviseWorkers(flags.workers, log);
    return;
  }
  const server = await start({
    ...flags,
    ...(workerIndex !== undefined && workerOptions(flags, workerIndex)),
    tls,
    log,
    authenticate: authenticate as Authenticate | undefined,
  });

  const stop = async (signal?: string): Promise<void> => {
    log.info({ signal }, 'Shutting down.');
    await server.close();
    // A game's own timers or database pool must not keep the process alive.
    process.exit();
  };
  process.once('SIGTERM', stop);
  // Ctrl-C reaches every worker. One that did not wait for the supervisor would hand its rooms to another.
  process.once('SIGINT', workerIndex === undefined ? stop : () => {});
  if (workerIndex !== undefined) reportToSupervisor(stop);
  const { url, udpPort, metricsPort } = server;
  log.info({ url, udpPort, metricsPort }, `Listening at ${url}`);
}

/** Each worker takes the ports after the last one's. */
function workerOptions(flags: Flags, index: number): Partial<RelayOptions> {
  const next = (first: number | undefined): number | undefined => first && first + index;
  return {
    port: next(flags.port),
    udpPort: next(flags.udpPort),
    publicUdpPort: next(flags.publicUdpPort),
    metricsPort: next(flags.metricsPort),
    siblingPorts: Array.from({ length: flags.workers }, (_, other) => flags.port + other),
    store: flags.redis === undefined ? supervisorsStore() : undefined,
  };
}

async function loadGames(files: readonly string[]): Promise<Game[]> {
  const games: Game[] = [];
  for (const file of files) {
    const game = await loadDefault(file);
    if (!isGame(game)) {
      throw new Error(
        `${file}: its default export is not a game. Export defineGame({ … }).rules({ … }).`,
      );
    }
    games.push(game);
  }
  return games;
}

const program = new Command('tautline').description('Multiplayer netcode for browser games.');
withFlags(program.command('serve'))
  .description('run dedicated rooms of one or more games, and a relay')
  .argument(
    '<game-files...>',
    'TypeScript or JavaScript files, each with a game as its default export',
  )
  .action(async (files: string[], flags: Flags) => {
    const games = await loadGames(files);
    await run(flags, (options) => serve(games, options));
  });
withFlags(program.command('relay'))
  .description("do the signaling and forwarding for rooms that run in players' pages")
  .action((flags: Flags) => run(flags, relay));

// Compose leaves an unset variable empty, and Kubernetes sets `tcp://…` for a service of our name.
for (const [name, value = ''] of Object.entries(process.env)) {
  if (name.startsWith('TAUTLINE_') && /^\s*$|^(tcp|udp):\/\//.test(value)) delete process.env[name];
}
process.setSourceMapsEnabled(true);
await program
  .parseAsync()
  .catch((error: unknown) => program.error(`error: ${messageOf(error).replace(/\s*\n\s*/g, ' ')}`));
