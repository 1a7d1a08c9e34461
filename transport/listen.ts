/** Runs an acceptor in Node, on one TCP port and one UDP port. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import { type AddressInfo, isIP, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { UPDATE_INTERVAL_MS } from './connect.js';
import { ConnectionError, messageOf } from './errors.js';
import { NODE_SOCKET_OPTIONS } from './links/node-platform.js';
import { UdpPort } from './links/udp-port.js';
import { WebSocketLink } from './links/websocket.js';
import { type AcceptOptions, Acceptor, refuse } from './signaling/acceptor.js';

const ANY_ADDRESS = ['0.0.0.0', '::'];
const LOCAL_HOSTNAMES = ['localhost', '127.0.0.1', '[::1]'];
const FREE_PORT_TRIES = 10;
const SHUTDOWN_MS = 10_000;

export interface NetworkOptions {
  /** The TCP port; 0 takes a free one. */
  readonly port: number;
  /** The address to listen on. Default `'127.0.0.1'`; `'0.0.0.0'` admits other machines. */
  readonly host?: string;
  /** The UDP port of all DataChannels. Default: the same number as the TCP port. */
  readonly udpPort?: number;
  /** The IP address that clients send UDP to. Default: the one that their WebSocket reached. */
  readonly publicAddress?: string;
  /** Pages that may connect, besides the server's own and those on localhost. */
  readonly origins?: readonly string[];
}

export interface ListenOptions extends NetworkOptions, AcceptOptions {
  /** Answers plain HTTP requests. Default: 404. */
  readonly onRequest?: RequestListener;
}

export interface Listener {
  readonly url: string;
  readonly port: number;
  readonly udpPort: number;
  /** Delivers queued messages for at most 10 s, tells every client, and frees both ports. */
  close(): Promise<void>;
}

export async function listen(options: ListenOptions): Promise<Listener> {
  const { publicAddress } = options;
  if (publicAddress !== undefined && !isIP(publicAddress)) {
    throw new TypeError(`publicAddress is "${publicAddress}". Give an IP address, not a name.`);
  }
  const origins = (options.origins ?? []).map(originOf);
  const http = createServer(options.onRequest ?? ((_, response) => response.writeHead(404).end()));
  const acceptor = new Acceptor(
    { answerChannel: () => udp.answer(), newToken: () => randomBytes(18).toString('base64url') },
    options,
  );

  const udp: UdpPort = await bindBothPorts(http, options);

  let timer: NodeJS.Timeout | undefined;
  const update = (): void => {
    timer = acceptor.isIdle ? undefined : setTimeout(update, UPDATE_INTERVAL_MS);
    acceptor.update(performance.now());
  };
  const sockets = new WebSocketServer({ server: http, ...NODE_SOCKET_OPTIONS });
  sockets.on('connection', (webSocket, request) => {
    const socket = new WebSocketLink(webSocket);
    if (!isAllowedPage(request, origins)) {
      // Said over the socket, because a browser hides an HTTP refusal from the page.
      const message =
        "The server does not accept this page. Add its origin to the server's origins.";
      refuse(socket, new ConnectionError('refused', message));
      return;
    }
    const reached = (request.socket.localAddress ?? '').replace(/^::ffff:|%.*/g, '');
    acceptor.accept(
      socket,
      { address: publicAddress ?? reached, port: udp.port },
      performance.now(),
    );
    timer ??= setTimeout(update, UPDATE_INTERVAL_MS);
  });

  const shutDown = async (): Promise<void> => {
    const closed = once(http, 'close');
    sockets.close();
    http.close();
    acceptor.close(performance.now());
    const deadline = setTimeout(() => acceptor.abort(), SHUTDOWN_MS);
    while (!acceptor.isIdle) await sleep(UPDATE_INTERVAL_MS);
    clearTimeout(deadline);
    clearTimeout(timer);
    http.closeAllConnections();
    await Promise.all([closed, udp.close()]);
  };
  let closing: Promise<void> | undefined;
  const { address, port } = http.address() as AddressInfo;
  return {
    url: `http://${hostnameOf(address)}:${port}`,
    port,
    udpPort: udp.port,
    close: () => (closing ??= shutDown()),
  };
}

async function bindBothPorts(http: Server, options: NetworkOptions): Promise<UdpPort> {
  const { host = '127.0.0.1' } = options;
  for (let tries = 1; ; tries++) {
    await once(http.listen(options.port, host), 'listening').catch((cause: unknown) => {
      const message = `Cannot listen on TCP port ${options.port} (${messageOf(cause)}). Choose another port or host.`;
      throw new Error(message, { cause });
    });
    const { address, port } = http.address() as AddressInfo;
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

/** Browsers always name the page; other programs name none and are not a cross-site risk. */
function isAllowedPage({ headers }: IncomingMessage, origins: readonly string[]): boolean {
  if (headers.origin === undefined) return true;
  if (!URL.canParse(headers.origin)) return false;
  const page = new URL(headers.origin);
  return (
    page.host === headers.host ||
    LOCAL_HOSTNAMES.includes(page.hostname) ||
    origins.includes(page.origin)
  );
}

function originOf(page: string): string {
  if (/^https?:\/\//.test(page) && URL.canParse(page)) return new URL(page).origin;
  throw new TypeError(`"${page}" in origins is not an origin, such as "https://example.com".`);
}

function hostnameOf(address: string): string {
  if (ANY_ADDRESS.includes(address)) return '127.0.0.1';
  return isIPv6(address) ? `[${address}]` : address;
}
