/** Opens one TCP port and one UDP port in Node, and runs a service behind them on the real clock. */
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIP, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { UPDATE_INTERVAL_MS } from './connect.js';
import { ConnectionError, messageOf } from './errors.js';
import type { ClientEntrance } from './handshake/accepted-client.js';
import { refuse } from './handshake/signals.js';
import { LIMITS } from './limits.js';
import { type IceOptions, iceServersFrom } from './links/ice-servers.js';
import type { Socket } from './links/link.js';
import { NODE_SOCKET_OPTIONS } from './links/node-platform.js';
import { UdpPort } from './links/udp-port.js';
import { WebSocketLink } from './links/websocket.js';
import { RateLimit } from './rate-limit.js';
import { addressOf, isAllowedPage, networkOf, originOf, plainAddress, Tally } from './visitors.js';

const ANY_ADDRESS = ['0.0.0.0', '::'];
const FREE_PORT_TRIES = 10;
const SHUTDOWN_MS = 10_000;
const DEFAULT_MAX_PER_ADDRESS = 512;
/** A browser also keeps a few connections open for a page's files. */
const TCP_PER_SOCKET = 4;
const HTTP_TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 10_000,
  connectionsCheckingInterval: 2000,
};

export interface NetworkOptions extends IceOptions {
  /** The TCP port; 0 takes a free one. */
  readonly port: number;
  /** The address to listen on. Default `'127.0.0.1'`; `'0.0.0.0'` admits other machines. */
  readonly host?: string;
  /** The UDP port of all DataChannels. Default: the same number as the TCP port. */
  readonly udpPort?: number;
  /** The IP address that clients send UDP to. Default: the one that their WebSocket reached. */
  readonly publicAddress?: string;
  /** The UDP port that they send to, where a router maps another to ours. */
  readonly publicUdpPort?: number;
  /** Pages that may connect, besides the server's own and those on localhost. */
  readonly origins?: readonly string[];
  /** @internal Of this machine's other workers, whose pages count as this one's own. */
  readonly siblingPorts?: readonly number[];
  /** In PEM. With it the port speaks HTTPS. */
  readonly tls?: { readonly cert: string | Buffer; readonly key: string | Buffer };
  /** How many proxies stand in front, each adding to `X-Forwarded-For`. Default 0. */
  readonly proxies?: number;
  /** The most WebSockets from one address, and apart from them the most seats. Default 512. */
  readonly maxPerAddress?: number;
}

export interface Visitor extends ClientEntrance {
  readonly address: string;
  readonly origin: string | undefined;
  /** Stops counting this socket against its address. */
  uncount(): void;
}

export interface Service {
  readonly isIdle: boolean;
  accept(socket: Socket, visitor: Visitor, nowMs: number): void;
  onRefused?(error: ConnectionError, who: Pick<Visitor, 'address' | 'origin'>): void;
  update(nowMs: number): void;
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
  const {
    publicAddress,
    publicUdpPort,
    tls,
    proxies = 0,
    maxPerAddress = DEFAULT_MAX_PER_ADDRESS,
  } = options;
  if (publicAddress !== undefined && !isIP(publicAddress)) {
    throw new TypeError(`publicAddress is "${publicAddress}". Give an IP address, not a name.`);
  }
  if (!(maxPerAddress >= 1)) {
    throw new RangeError(`maxPerAddress is ${maxPerAddress}. Give a number of 1 or more.`);
  }
  const origins = (options.origins ?? []).map(originOf);
  const iceServers = iceServersFrom(options);
  const http = tls ? secureServer(tls, onRequest) : createServer(HTTP_TIMEOUTS, onRequest);
  if (proxies === 0) limitTcp(http, TCP_PER_SOCKET * maxPerAddress);
  const udp = await bindBothPorts(http, options);

  let timer: NodeJS.Timeout | undefined;
  const update = (): void => {
    timer = service.isIdle ? undefined : setTimeout(update, UPDATE_INTERVAL_MS);
    service.update(performance.now());
  };
  const tally = new Tally(maxPerAddress);
  const seats = new Tally(maxPerAddress);
  const sockets = new WebSocketServer({ server: http, ...NODE_SOCKET_OPTIONS });
  // Running out of descriptors is reported here, and must not end the process.
  sockets.on('error', () => {});
  sockets.on('connection', (webSocket, request) => {
    const socket = new WebSocketLink(webSocket);
    const address = addressOf(request, proxies);
    const { origin } = request.headers;
    const giveBack = tally.take(networkOf(address));
    const pings = new RateLimit(LIMITS.signalsPerSecond, LIMITS.signalBurst);
    const onPing = (): unknown => pings.allows(performance.now()) || webSocket.terminate();
    webSocket
      .on('ping', onPing)
      .on('pong', onPing)
      .on('close', () => giveBack?.());
    // Refusals are said over the socket, because a browser hides an HTTP one from the page.
    const turnAway = (error: ConnectionError): void => {
      refuse(socket, error);
      service.onRefused?.(error, { address, origin });
    };
    if (!giveBack) {
      turnAway(crowded());
    } else if (!isAllowedPage(request, origins, options.siblingPorts ?? [])) {
      const message =
        "The server does not accept this page. Add its origin to the server's origins.";
      turnAway(new ConnectionError('refused', message));
    } else {
      const candidate = {
        address: publicAddress ?? plainAddress(request.socket.localAddress),
        port: publicUdpPort ?? udp.port,
      };
      const entrance = { candidate, iceServers: iceServers(), answerChannel: () => udp.answer() };
      // A seat outlives its socket by the grace, so it is counted too.
      const takeSeat = (): (() => void) => {
        const seat = seats.take(networkOf(address));
        if (!seat) throw crowded();
        return seat;
      };
      const visitor = { ...entrance, address, origin, takeSeat, uncount: giveBack };
      service.accept(socket, visitor, performance.now());
      timer ??= setTimeout(update, UPDATE_INTERVAL_MS);
    }
  });

  const shutDown = async (): Promise<void> => {
    const closed = once(http, 'close');
    sockets.close();
    http.close();
    service.close(performance.now());
    const deadline = setTimeout(() => service.abort(), SHUTDOWN_MS);
    while (!service.isIdle) await sleep(UPDATE_INTERVAL_MS);
    clearTimeout(deadline);
    clearTimeout(timer);
    http.closeAllConnections();
    await Promise.all([closed, udp.close()]);
  };
  let closing: Promise<void> | undefined;
  const { address, port } = http.address() as AddressInfo;
  return {
    url: `${tls ? 'https' : 'http'}://${hostnameOf(address)}:${port}`,
    port,
    udpPort: udp.port,
    close: () => (closing ??= shutDown()),
  };
}

function crowded(): ConnectionError {
  return new ConnectionError('server-full', 'Too many connections from this address.');
}

function secureServer(tls: NetworkOptions['tls'], onRequest: RequestListener): Server {
  try {
    return createTlsServer(
      { ...HTTP_TIMEOUTS, ...tls, handshakeTimeout: HTTP_TIMEOUTS.headersTimeout },
      onRequest,
    );
  } catch (cause) {
    throw new Error(`The TLS certificate or key cannot be used: ${messageOf(cause)}`, { cause });
  }
}

function limitTcp(http: Server, maxPerAddress: number): void {
  const tally = new Tally(maxPerAddress);
  http.on('connection', (socket) => {
    const giveBack = tally.take(networkOf(plainAddress(socket.remoteAddress)));
    if (giveBack) socket.once('close', giveBack);
    else socket.destroy();
  });
}

export async function bindTcp(
  http: Server,
  port: number,
  host: string | undefined,
): Promise<AddressInfo> {
  try {
    // To Node an empty host means every address.
    await once(http.listen(port, host || '127.0.0.1'), 'listening');
    return http.address() as AddressInfo;
  } catch (cause) {
    const message = `Cannot listen on TCP port ${port} (${messageOf(cause)}). Choose another port or host.`;
    throw new Error(message, { cause });
  }
}

async function bindBothPorts(http: Server, options: NetworkOptions): Promise<UdpPort> {
  for (let tries = 1; ; tries++) {
    const { address, port } = await bindTcp(http, options.port, options.host);
    const udpPort = options.udpPort || port;
    try {
      return await UdpPort.open(udpPort, ANY_ADDRESS.includes(address) ? undefined : address);
    } catch (cause) {
      await once(http.close(), 'close');
      // A free TCP port's number may be taken for UDP; only then is another worth a try.
      if (options.port === 0 && !options.udpPort && tries < FREE_PORT_TRIES) continue;
      throw new Error(`Cannot listen on UDP port ${udpPort}. Choose another udpPort.`, { cause });
    }
  }
}

function hostnameOf(address: string): string {
  if (ANY_ADDRESS.includes(address)) return '127.0.0.1';
  return isIPv6(address) ? `[${address}]` : address;
}
