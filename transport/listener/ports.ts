/** Opens one TCP port and one UDP port in Node, and hands their sockets to a service. */

import type { IncomingMessage, RequestListener } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import { ConnectionError } from '../errors.js';
import type { ClientEntrance } from '../handshake/accepted-client.js';
import { refuse } from '../handshake/signals.js';
import { LIMITS } from '../limits.js';
import type { Socket } from '../links/link.js';
import { NODE_SOCKET_OPTIONS } from '../links/node-platform.js';
import { WebSocketLink } from '../links/websocket.js';
import { RateLimit } from '../rate-limit.js';
import { SHUTDOWN_MS, UPDATE_INTERVAL_MS } from '../timing.js';
import { type BindOptions, bind } from './binding.js';
import { type IceOptions, iceServersFrom } from './ice-servers.js';
import { AllowedPages } from './origins.js';
import { SocketLimit } from './socket-limit.js';
import { udpEntrance } from './udp-entrance.js';
import { addressOf, networkOf, Tally } from './visitors.js';

const DEFAULT_MAX_PER_ADDRESS = 512;
/** A browser also keeps a few connections open for a page's files. */
const TCP_PER_SOCKET = 4;

export interface NetworkOptions extends BindOptions, IceOptions {
  /** Takes only the WebSockets to this path, such as `'/play'`. Default: those to any path. */
  readonly path?: string;
  /** Pages that may connect, besides the server's own and those on localhost. */
  readonly origins?: readonly string[];
  /** @internal Of this machine's other workers, whose pages count as this one's own. */
  readonly siblingPorts?: readonly number[];
  /** How many proxies stand in front, each adding to `X-Forwarded-For`. Default 0. */
  readonly proxies?: number;
  /** The most WebSockets from one address, and apart from them the most clients. Default 512. */
  readonly maxPerAddress?: number;
}

export interface Visitor extends ClientEntrance {
  readonly address: string;
  readonly origin: string | undefined;
  /** Stops counting this socket against its address. */
  uncount(): void;
}

/** It sees to its own upkeep. */
export interface Service {
  readonly isIdle: boolean;
  accept(socket: Socket, visitor: Visitor, nowMs: number): void;
  onRefused?(error: ConnectionError, who: Pick<Visitor, 'address' | 'origin'>): void;
  close(nowMs: number): void;
  abort(): void;
}

export interface Listener {
  readonly url: string;
  readonly port: number;
  readonly udpPort: number;
  /** Delivers queued messages for at most 10 s, tells every client, and frees both ports. */
  close(): Promise<void>;
}

export async function openPorts(
  options: NetworkOptions,
  service: Service,
  onRequest: RequestListener = (_, response) => response.writeHead(404).end(),
): Promise<Listener> {
  const { publicAddress, path, proxies = 0, maxPerAddress = DEFAULT_MAX_PER_ADDRESS } = options;
  if (publicAddress !== undefined && !isIP(publicAddress)) {
    throw new TypeError(`publicAddress is "${publicAddress}". Give an IP address, not a name.`);
  }
  if (!(maxPerAddress >= 1)) {
    throw new RangeError(`maxPerAddress is ${maxPerAddress}. Give a number of 1 or more.`);
  }
  if (path !== undefined && !/^\/[\w./~-]*$/.test(path)) {
    throw new TypeError(`path is "${path}". Give one such as "/play".`);
  }
  const pages = new AllowedPages(options.origins ?? [], options.siblingPorts ?? []);
  const iceServers = iceServersFrom(options);
  // Behind a proxy, every TCP connection has its address.
  const maxTcp = proxies === 0 ? TCP_PER_SOCKET * maxPerAddress : Number.POSITIVE_INFINITY;
  const binding = await bind(options, onRequest, maxTcp);
  const { http, udp } = binding;

  const socketLimit = new SocketLimit(maxPerAddress);
  const clients = new Tally(maxPerAddress);
  const onSocket = (webSocket: WebSocket, request: IncomingMessage): void => {
    const socket = new WebSocketLink().attach(webSocket);
    const address = addressOf(request, proxies);
    const { origin } = request.headers;
    const uncount = socketLimit.take(networkOf(address), webSocket, request.socket);
    const pings = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);
    const onPing = (): unknown => pings.allows(performance.now()) || webSocket.terminate();
    webSocket.on('ping', onPing).on('pong', onPing);
    // Refusals are said over the socket, because a browser hides an HTTP one from the page.
    const turnAway = (error: ConnectionError): void => {
      refuse(socket, error);
      service.onRefused?.(error, { address, origin });
    };
    if (!uncount) {
      turnAway(crowded());
    } else if (!pages.allows(request)) {
      const message =
        "The server does not accept this page. Add its origin to the server's origins.";
      turnAway(new ConnectionError('refused', message));
    } else {
      const entrance = { ...udpEntrance(request, udp, options), iceServers: iceServers() };
      // A client outlives its socket by the grace, so it is counted too.
      const reserve = (): (() => void) => {
        const release = clients.take(networkOf(address));
        if (!release) throw crowded();
        return release;
      };
      const visitor = { ...entrance, address, origin, reserve, uncount };
      service.accept(socket, visitor, performance.now());
    }
  };
  const sockets = new WebSocketServer({ noServer: true, ...NODE_SOCKET_OPTIONS });
  const isOurs = ({ url = '' }: IncomingMessage): boolean =>
    path === undefined || bare(url) === bare(path);
  const onUpgrade = (request: IncomingMessage, stream: Duplex, head: Buffer): void => {
    if (isOurs(request)) sockets.handleUpgrade(request, stream, head, onSocket);
    else if (http.listenerCount('upgrade') === 1) stream.destroy();
  };
  // A page on another origin must be able to read that its probe was answered, whatever with.
  const onProbe: RequestListener = (request, response) => {
    const { method, headers } = request;
    if (method !== 'HEAD' || !headers.origin || response.headersSent) return;
    if (isOurs(request) && pages.allows(request))
      response.setHeader('access-control-allow-origin', '*');
  };
  http.on('upgrade', onUpgrade).prependListener('request', onProbe);

  const drain = async (): Promise<void> => {
    sockets.close();
    service.close(performance.now());
    const deadline = setTimeout(() => service.abort(), SHUTDOWN_MS);
    while (!service.isIdle) await sleep(UPDATE_INTERVAL_MS);
    clearTimeout(deadline);
    http.off('upgrade', onUpgrade).off('request', onProbe);
  };
  let closing: Promise<void> | undefined;
  return {
    url: binding.origin + (path ?? ''),
    port: binding.port,
    udpPort: udp.port,
    close: () => (closing ??= binding.close(drain())),
  };
}

const bare = (path: string): string => path.replace(/\/?(\?.*)?$/, '');

function crowded(): ConnectionError {
  return new ConnectionError('server-full', 'Too many connections from this address.');
}
