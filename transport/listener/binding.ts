/** Binds a server's two ports: TCP, on an HTTP server of its own or the application's, and UDP. */
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIPv6, SocketAddress } from 'node:net';
import { networkInterfaces } from 'node:os';
import { Server as TlsServer } from 'node:tls';
import { messageOf } from '../errors.js';
import type { PublicUdp } from './udp-entrance.js';
import { UdpPort } from './udp-port.js';
import { isLoopback, networkOf, plainAddress, Tally } from './visitors.js';

const ANY_ADDRESS = ['0.0.0.0', '::'];
const FREE_PORT_TRIES = 10;
/** `listen` may have a name to look up first. */
const LISTENING_MS = 2000;
const HTTP_TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 10_000,
  connectionsCheckingInterval: 2000,
};

export interface BindOptions extends PublicUdp {
  /** The TCP port; 0 takes a free one. Give this or `server`. */
  readonly port?: number;
  /** The address to listen on. Default `'127.0.0.1'`; `'0.0.0.0'` admits other machines. */
  readonly host?: string;
  /** In PEM. With it the port speaks HTTPS. */
  readonly tls?: { readonly cert: string | Buffer; readonly key: string | Buffer };
  /** An HTTP or HTTPS server of yours, already told to listen. Only its WebSockets are taken. */
  readonly server?: Server;
  /** The UDP port of all DataChannels. Default: the same number as the TCP port. */
  readonly udpPort?: number;
}

export interface Binding {
  readonly http: Server;
  readonly udp: UdpPort;
  readonly origin: string;
  readonly port: number;
  /** Takes no more connections, waits for `drained`, and frees what it bound. */
  close(drained: Promise<void>): Promise<void>;
}

export async function bind(
  options: BindOptions,
  onRequest: RequestListener,
  maxTcpPerAddress: number,
): Promise<Binding> {
  const { server, port, tls } = options;
  if (server) return mount(server, options);
  if (port === undefined) throw new TypeError('Give a port to listen on, or a server to share.');
  const http = tls ? secureServer(tls, onRequest) : createServer(HTTP_TIMEOUTS, onRequest);
  limitTcp(http, maxTcpPerAddress);
  const udp = await bindBoth(http, port, options);
  // Running out of descriptors is reported here, and must not end the process.
  http.on('error', () => {});
  return {
    ...placeOf(http),
    udp,
    async close(drained) {
      const closed = once(http.close(), 'close');
      await drained;
      http.closeAllConnections();
      await Promise.all([closed, udp.close()]);
    },
  };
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

async function mount(http: Server, options: BindOptions): Promise<Binding> {
  const clash = (['port', 'host', 'tls'] as const).find((name) => options[name] !== undefined);
  if (clash) throw new TypeError(`With server, leave ${clash} out: that server has its own.`);
  if (typeof http.address !== 'function') {
    throw new TypeError(
      'server is not an HTTP server. With Express, give what app.listen returns.',
    );
  }
  if (!http.listening) {
    await once(http, 'listening', { signal: AbortSignal.timeout(LISTENING_MS) }).catch((cause) => {
      throw new Error('server is not listening. Call its listen first, on a free port.', { cause });
    });
  }
  if (typeof http.address() === 'string') throw new TypeError('server must listen on a TCP port.');
  const udp = await bindUdp(http, options);
  return { ...placeOf(http), udp, close: (drained) => drained.then(() => udp.close()) };
}

async function bindBoth(http: Server, port: number, options: BindOptions): Promise<UdpPort> {
  for (let tries = 1; ; tries++) {
    await bindTcp(http, port, options.host);
    try {
      return await bindUdp(http, options);
    } catch (error) {
      await once(http.close(), 'close');
      // A free TCP port's number may be taken for UDP; only then is another worth a try.
      if (port !== 0 || options.udpPort || tries >= FREE_PORT_TRIES) throw error;
    }
  }
}

function bindUdp(http: Server, options: BindOptions): Promise<UdpPort> {
  const { address, port } = http.address() as AddressInfo;
  const udpPort = options.udpPort || port;
  const only = ANY_ADDRESS.includes(address) ? ownPublicAddress(options) : address;
  return UdpPort.open(udpPort, only).catch((cause) => {
    throw new Error(`Cannot listen on UDP port ${udpPort}. Choose another udpPort.`, { cause });
  });
}

/**
 * Replies leave from the address that the port is bound to, which matters on a machine with two.
 * A loopback one is left out: in a container it names the machine outside.
 */
function ownPublicAddress({ publicAddress }: BindOptions): string | undefined {
  if (publicAddress === undefined || isLoopback(publicAddress)) return undefined;
  const { address } = new SocketAddress({
    address: publicAddress,
    family: isIPv6(publicAddress) ? 'ipv6' : 'ipv4',
  });
  const own = Object.values(networkInterfaces()).flat();
  return own.some((each) => each?.address === address) ? address : undefined;
}

function placeOf(http: Server): Pick<Binding, 'http' | 'origin' | 'port'> {
  const { address, port } = http.address() as AddressInfo;
  const reachable = ANY_ADDRESS.includes(address) ? '127.0.0.1' : address;
  const hostname = isIPv6(reachable) ? `[${reachable}]` : reachable;
  const scheme = http instanceof TlsServer ? 'https' : 'http';
  return { http, port, origin: `${scheme}://${hostname}:${port}` };
}

function secureServer(tls: BindOptions['tls'], onRequest: RequestListener): Server {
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
