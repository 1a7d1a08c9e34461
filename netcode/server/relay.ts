/** The Node process: ports, the gateway, a page's folder, health and metrics. */
import type { RequestListener } from 'node:http';
import type { Registry } from 'prom-client';
import serveStatic from 'serve-static';
import { type Listener, type NetworkOptions, openPorts } from '../../transport/ports.js';
import { Cluster, type ClusterOptions } from '../cluster/cluster.js';
import type { Authenticate } from '../relay/authentication.js';
import { Directory } from '../relay/directory.js';
import { Gateway } from '../relay/gateway.js';
import { HostedRooms } from '../relay/hosted-rooms.js';
import { type RelayLimits, resolveLimits } from '../relay/limits.js';
import { CONSOLE, type Log, sparing } from '../relay/log.js';
import { RelayMetrics } from '../relay/metrics.js';
import type { Rooms } from './rooms.js';

export interface RelayOptions extends NetworkOptions, ClusterOptions, Partial<RelayLimits> {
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

/** Signaling and forwarding for rooms that run in players' pages. It needs no game code. */
export function relay(options: RelayOptions): Promise<Relay> {
  return startRelay(options, () => undefined);
}

export async function startRelay(
  options: RelayOptions & { readonly relay?: boolean },
  makeDedicated: (parts: RelayParts) => Rooms | undefined,
): Promise<Relay> {
  if (options.server && options.page !== undefined)
    throw new TypeError('With server, leave page out: that server answers plain requests.');
  const log = sparing(options.log ?? CONSOLE);
  const limits = resolveLimits(options);
  const directory = new Directory(limits);
  const metrics: RelayMetrics = new RelayMetrics(directory, () => hosted.guests);
  const dedicated = makeDedicated({ directory, limits, registry: metrics.registry, log });
  const cluster = await Cluster.join(options, { directory, log, dedicated });
  if (dedicated) dedicated.member = cluster?.member;
  const hosted: HostedRooms = new HostedRooms({
    directory,
    limits,
    isClustered: cluster !== undefined,
    onForwarded: (bytes) => metrics.forwardedBytes.inc(bytes),
  });
  const gateway = new Gateway({
    directory,
    maxHandshakes: limits.maxHandshakes,
    hosted,
    takesHosts: options.relay ?? true,
    dedicated,
    cluster: cluster?.router,
    authenticate: options.authenticate,
    clock: () => performance.now(),
    onRefused({ code, message }, { address, origin }) {
      metrics.refusals.inc({ code });
      log.warn({ code, address, origin, reason: message }, 'A client was refused.');
    },
    onError: (err) => log.error({ err }, 'A handshake failed.'),
  });
  const listener = await openPorts(options, gateway, pages(options.page, cluster)).catch(
    async (error: unknown) => {
      await cluster?.member.stop();
      throw error;
    },
  );
  const { metricsPort, metricsHost } = options;
  const scraping = await (metricsPort === undefined
    ? undefined
    : metrics.listen(metricsPort, metricsHost)
  )?.catch(async (error: unknown) => {
    await Promise.all([listener.close(), cluster?.member.stop()]);
    throw error;
  });
  await cluster?.start(listener.port);
  const shutDown = async (): Promise<void> => {
    await cluster?.drain();
    await Promise.all([listener.close(), scraping?.close()]);
    await dedicated?.closed();
    await cluster?.member.stop();
  };
  let closing: Promise<void> | undefined;
  return {
    ...listener,
    metricsPort: scraping?.port,
    close: () => (closing ??= shutDown()),
  };
}

function pages(folder: string | undefined, cluster: Cluster | undefined): RequestListener {
  const files = folder === undefined ? undefined : serveStatic(folder, { fallthrough: false });
  return (request, response) => {
    const fail = (status = 404): unknown =>
      response.headersSent
        ? response.destroy()
        : response.writeHead(status, { 'content-length': 0 }).end();
    if (request.url === '/healthz' && cluster?.member.isDraining) fail(503);
    else if (request.url === '/healthz') response.end('ok\n');
    else if (files) files(request, response, (error) => fail(error?.status));
    else fail();
  };
}
