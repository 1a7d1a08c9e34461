/** What one process, and one address, may ask of a relay. */
import { ConnectionError } from '../../transport/errors.js';
import { DEFAULT_MAX_CONNECTIONS } from '../../transport/handshake/acceptor.js';
import { RateLimit } from '../../transport/rate-limit.js';

export interface RelayLimits {
  /** Dedicated and hosted together. Default 1,000. */
  readonly maxRooms: number;
  /** Rooms that one address has opened. It may open a tenth as many each second. Default 256. */
  readonly maxRoomsPerAddress: number;
  /** Sockets that have not finished their handshake. Default 1,000. */
  readonly maxHandshakes: number;
  /** Players of dedicated rooms, and apart from them guests of hosted ones. Default 2,000. */
  readonly maxConnections: number;
  /** For each guest, each way. Packets beyond it are dropped. Default 256,000. */
  readonly forwardedBytesPerSecond: number;
  /** Wrong codes that one address may try at once. It earns one more each second. Default 100. */
  readonly maxGuesses: number;
  /** For all hosted rooms' checkpoints. One address may use a sixteenth. Default 512,000,000. */
  readonly maxCheckpointBytes: number;
}

const DEFAULTS: RelayLimits = {
  maxRooms: 1000,
  maxRoomsPerAddress: 256,
  maxHandshakes: 1000,
  maxConnections: DEFAULT_MAX_CONNECTIONS,
  forwardedBytesPerSecond: 256_000,
  maxGuesses: 100,
  maxCheckpointBytes: 512_000_000,
};

export function resolveLimits(given: Partial<RelayLimits>): RelayLimits {
  const limits = Object.entries(DEFAULTS).map(([name, fallback]) => {
    const value = given[name as keyof RelayLimits] ?? fallback;
    if (!(value >= 1)) throw new RangeError(`${name} is ${value}. Give a number of 1 or more.`);
    return [name, value];
  });
  return Object.fromEntries(limits) as RelayLimits;
}

export function tooMany(what: string): ConnectionError {
  return new ConnectionError('server-full', `Too many ${what}. Try again later.`);
}

/** More addresses than this at once is an attack from a botnet, which no such limit can stop. */
const MAX_ADDRESSES = 100_000;

/** A rate limit for each address. The one that has been quiet longest is forgotten first. */
export class AddressRates {
  private readonly byNetwork = new Map<string, RateLimit>();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {}

  isSpent(network: string, nowMs: number): boolean {
    return this.byNetwork.get(network)?.allows(nowMs, 0) === false;
  }

  allows(network: string, nowMs: number): boolean {
    const { byNetwork } = this;
    const rate = byNetwork.get(network) ?? new RateLimit(this.perSecond, this.burst);
    byNetwork.delete(network);
    byNetwork.set(network, rate);
    const [oldest] = byNetwork.keys();
    if (byNetwork.size > MAX_ADDRESSES) byNetwork.delete(oldest as string);
    return rate.allows(nowMs);
  }
}
