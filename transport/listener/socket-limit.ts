/**
 * Limits the WebSockets of each address. When a router forgets its mappings, the sockets behind it
 * die in silence and would keep their own clients out. So a full address has its sockets pinged,
 * and those that stay silent are closed.
 */
import type { Socket as TcpSocket } from 'node:net';
import type { WebSocket } from 'ws';

/** A browser answers a ping by itself, even for a page that is busy or hidden. */
const PONG_MS = 2000;

interface AddressSockets {
  readonly open: Map<WebSocket, TcpSocket>;
  isBeingPinged: boolean;
}

export class SocketLimit {
  private readonly byNetwork = new Map<string, AddressSockets>();

  constructor(private readonly limit: number) {}

  /** Counts a socket until it closes. Returns the way to stop sooner, or undefined at the limit. */
  take(network: string, webSocket: WebSocket, tcp: TcpSocket): (() => void) | undefined {
    const sockets = this.byNetwork.get(network) ?? { open: new Map(), isBeingPinged: false };
    if (sockets.open.size >= this.limit) {
      if (!sockets.isBeingPinged) closeSilent(sockets);
      return undefined;
    }
    sockets.open.set(webSocket, tcp);
    this.byNetwork.set(network, sockets);
    const uncount = (): void => {
      if (sockets.open.delete(webSocket) && sockets.open.size === 0) this.byNetwork.delete(network);
    };
    webSocket.on('close', uncount);
    return uncount;
  }
}

function closeSilent(sockets: AddressSockets): void {
  sockets.isBeingPinged = true;
  const pinged = Array.from(sockets.open, ([webSocket, { bytesRead }]) => {
    webSocket.ping();
    return { webSocket, bytesRead };
  });
  const judge = (): void => {
    sockets.isBeingPinged = false;
    for (const { webSocket, bytesRead } of pinged)
      if (sockets.open.get(webSocket)?.bytesRead === bytesRead) webSocket.terminate();
  };
  // After a stall of our own, timers run before the answers that are waiting have been read.
  setTimeout(() => setImmediate(judge), PONG_MS).unref();
}
