/** A cluster's settings, and their checks. */
import { Server as TlsServer } from 'node:tls';
import type { NetworkOptions } from '../../transport/listener/ports.js';
import type { Store } from './store/store.js';
import { DEFAULT_DRAIN_MS, DEFAULT_LEASE_MS, DEFAULT_MAX_OUTAGE_MS } from './timing.js';

/** The store keeps a room for a day. */
const LONGEST_OUTAGE_MS = 12 * 3600_000;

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
  /** How long matches go on without Redis. Default 600,000. */
  readonly maxOutageMs?: number;
  /** How long `close` waits for matches that no other process can take. Default 600,000. */
  readonly drainMs?: number;
  /** `false` has the last process play its matches out, where it would leave them in Redis. Default `true`. */
  readonly park?: boolean;
  /** @internal In place of `redis`. */
  readonly store?: Store;
}

export type ClusterSettings = Required<Omit<ClusterOptions, 'redis' | 'store'>>;

/** Throws if one cannot work. Undefined for a process that is on its own. */
export function clusterSettingsOf(
  options: ClusterOptions & NetworkOptions,
): ClusterSettings | undefined {
  const { leaseMs = DEFAULT_LEASE_MS, maxOutageMs = DEFAULT_MAX_OUTAGE_MS } = options;
  const { drainMs = DEFAULT_DRAIN_MS, park = true } = options;
  if (options.redis === undefined && !options.store) return undefined;
  if (!(Number.isInteger(leaseMs) && leaseMs >= 1000 && leaseMs <= 20_000)) {
    throw new RangeError(`leaseMs is ${leaseMs}. Give a whole number from 1000 to 20000.`);
  }
  if (!(maxOutageMs >= leaseMs && maxOutageMs <= LONGEST_OUTAGE_MS)) {
    throw new RangeError(
      `maxOutageMs is ${maxOutageMs}. Give a number from the lease, ${leaseMs}, to ${LONGEST_OUTAGE_MS}.`,
    );
  }
  if (!(drainMs >= 0)) throw new RangeError(`drainMs is ${drainMs}. Give 0 or more.`);
  return { leaseMs, maxOutageMs, drainMs, park, publicUrl: publicUrlOf(options) };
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
