/** The Node process: ports, the gateway, a page's folder, health and metrics. */
import type { RequestListener } from 'node:http';
import type { Registry } from 'prom-client';
import serveStatic from 'serve-static';
import { type Listener, type NetworkOptions, openPorts } from '../../transport/ports.js';
import { RateLimit } from '../../transport/rate-limit.js';
import { Directory } from './directory.js';
import { type Authenticate, type DedicatedRooms, Gateway } from './gateway.js';
import { type RelayLimits, resolveLimits } from './limits.js';
import { RelayMetrics } from './metrics.js';

/** As pino has it: fields first, then a message. */
export type Log = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>;

export interface RelayOptions extends NetworkOptions, Partial<RelayLimits> {
  /** A folder of files to serve on the same port, such as the game's page. */
  readonly page?: string;
  /** Sees each join, each host and each listing before anything is set aside for it. */
  readonly authenticate?: Authenticate;
  /** Serves `/metrics` on this port; 0 takes a free one. Default: none. */
  readonly metricsPort?: number;
  /** Default `'127.0.0.1'`. */
  readonly metricsHost?: string;
  /** Default: errors go to the console, and the rest nowhere. */
  readonly log?: Log;
}

export interface Relay extends Listener {
  readonly metricsPort: number | undefined;
}

export interface RelayParts {
  readonly directory: Directory;
  readonly limits: RelayLimits;
  readonly registry: Registry;
  readonly log: Log;
}

const CONSOLE: Log = {
  info() {},
  warn() {},
  error: (fields, message) => console.error(message, fields),
};

/** Signaling and forwarding for rooms that run in players' pages. It needs no game code. */
export function relay(options: RelayOptions): Promise<Relay> {
  return startRelay(options, () => undefined);
}

export async function startRelay(
  options: RelayOptions,
  makeDedicated: (parts: RelayParts) => DedicatedRooms | undefined,
): Promise<Relay> {
  const log = sparing(options.log ?? CONSOLE);
  const limits = resolveLimits(options);
  const directory = new Directory(limits);
  const metrics: RelayMetrics = new RelayMetrics(directory, () => gateway.guests);
  const gateway = new Gateway({
    directory,
    limits,
    dedicated: makeDedicated({ directory, limits, registry: metrics.registry, log }),
    authenticate: options.authenticate,
    clock: () => performance.now(),
    onRefused({ code, message }, { address, origin }) {
      metrics.refusals.inc({ code });
      log.warn({ code, address, origin, reason: message }, 'A client was refused.');
    },
    onForwarded: (bytes) => metrics.forwardedBytes.inc(bytes),
    onError: (err) => log.error({ err }, 'A handshake failed.'),
  });
  const listener = await openPorts(options, gateway, pages(options.page));
  const { metricsPort, metricsHost } = options;
  const scraping = await (metricsPort === undefined
    ? undefined
    : metrics.listen(metricsPort, metricsHost)
  )?.catch(async (error: unknown) => {
    await listener.close();
    throw error;
  });
  let closing: Promise<unknown> | undefined;
  return {
    ...listener,
    metricsPort: scraping?.port,
    async close() {
      closing ??= Promise.all([listener.close(), scraping?.close()]);
      await closing;
    },
  };
}

function pages(folder: string | undefined): RequestListener {
  const files = folder === undefined ? undefined : serveStatic(folder, { fallthrough: false });
  return (request, response) => {
    const fail = (status = 404): unknown =>
      response.headersSent
        ? response.destroy()
        : response.writeHead(status, { 'content-length': 0 }).end();
    if (request.url === '/healthz') response.end('ok\n');
    else if (files) files(request, response, (error) => fail(error?.status));
    else fail();
  };
}

/** A faulty rule throws on every tick, and a stranger can be refused as often as they like. */
function sparing(log: Log): Log {
  const limited = (level: 'warn' | 'error'): Log['warn'] => {
    const rate = new RateLimit(2, 20);
    let leftOut = 0;
    return (fields, message) => {
      if (!rate.allows(performance.now())) {
        leftOut++;
        return;
      }
      log[level](leftOut > 0 ? { ...fields, leftOut } : fields, message);
      leftOut = 0;
    };
  };
  return {
    info: (fields, message) => log.info(fields, message),
    warn: limited('warn'),
    error: limited('error'),
  };
}
