/** Many processes that share one directory of rooms. */
import { Server as TlsServer } from 'node:tls';
import type { NetworkOptions } from '../../transport/ports.js';
import type { Directory } from '../relay/directory.js';
import type { Log } from '../relay/log.js';
import { Member } from './member.js';
import { type ContinuedRooms, RoomMover } from './room-mover.js';
import { Router } from './router.js';
import type { Store } from './store.js';

const DEFAULT_LEASE_MS = 4000;
const DEFAULT_DRAIN_MS = 600_000;

export interface ClusterOptions {
  /** The address of Redis or Valkey. Processes with the same one share their rooms. Default: none. */
  readonly redis?: string;
  /**
   * The address at which clients reach this very process. `{port}` stands for its port, and `{host}`
   * for the name that the client used. Default: made of `publicAddress` or `host`, and the port.
   */
  readonly publicUrl?: string;
  /** A process that is silent for this long can lose its rooms. Default 4,000. */
  readonly leaseMs?: number;
  /** How long `close` waits for matches that no other process can take. Default 600,000. */
  readonly drainMs?: number;
  /** @internal In place of `redis`. */
  readonly store?: Store;
}

export class Cluster {
  readonly member: Member;
  readonly router: Router;
  private readonly mover: RoomMover;
  private readonly publicUrl: string;
  private readonly drainMs: number;

  /** Undefined for a process that is on its own. */
  static async join(
    options: ClusterOptions & NetworkOptions,
    parts: { directory: Directory; log: Log; dedicated: ContinuedRooms | undefined },
  ): Promise<Cluster | undefined> {
    const { redis, store, leaseMs = DEFAULT_LEASE_MS, drainMs = DEFAULT_DRAIN_MS } = options;
    if (redis === undefined && !store) return undefined;
    if (!(Number.isInteger(leaseMs) && leaseMs >= 1000 && leaseMs <= 20_000)) {
      throw new RangeError(`leaseMs is ${leaseMs}. Give a whole number from 1000 to 20000.`);
    }
    if (!(drainMs >= 0)) throw new RangeError(`drainMs is ${drainMs}. Give 0 or more.`);
    const publicUrl = publicUrlOf(options);
    const games = parts.dedicated?.games ?? [];
    const opened =
      store ?? (await (await import('./redis-store.js')).RedisStore.open(redis as string));
    const member = new Member({ ...parts, store: opened, leaseMs, games });
    return new Cluster(member, parts.dedicated, publicUrl, drainMs);
  }

  private constructor(
    member: Member,
    dedicated: ContinuedRooms | undefined,
    publicUrl: string,
    drainMs: number,
  ) {
    this.member = member;
    this.mover = new RoomMover(member, dedicated);
    this.router = new Router(member, this.mover);
    this.publicUrl = publicUrl;
    this.drainMs = drainMs;
  }

  start(port: number): Promise<void> {
    return this.member.start(this.publicUrl.replaceAll('{port}', String(port)));
  }

  drain(): Promise<void> {
    return this.mover.drain(this.drainMs);
  }
}

/** As a WebSocket's address. */
function publicUrlOf({
  publicUrl,
  publicAddress,
  host,
  redis,
  server,
  path = '',
  ...options
}: ClusterOptions & NetworkOptions): string {
  const tls = options.tls !== undefined || server instanceof TlsServer;
  if (publicUrl !== undefined) {
    const example = publicUrl.replaceAll('{port}', '1').replaceAll('{host}', 'a');
    if (/^https?:\/\/[^#]{1,200}$/.test(publicUrl) && URL.canParse(example))
      return publicUrl.replace('http', 'ws');
    throw new TypeError(
      `publicUrl is "${publicUrl}". Give an address such as "https://one.example.com".`,
    );
  }
  // Workers with no Redis are on one machine, so the name that reached one reaches them all.
  if (redis === undefined) return `${tls ? 'wss' : 'ws'}://{host}:{port}${path}`;
  const address = publicAddress ?? (server ? '::' : host || '127.0.0.1');
  if (tls || ['0.0.0.0', '::'].includes(address)) {
    throw new TypeError(
      'With redis, give publicUrl: the address at which clients reach this very process.',
    );
  }
  return `ws://${address.includes(':') ? `[${address}]` : address}:{port}${path}`;
}
