/** Where the client behind a request is told to send its UDP, so that the replies reach it. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIPv6 } from 'node:net';
import type { Entrance } from '../handshake/channel-answerer.js';
import { NodeChannel } from '../links/node-datachannel.js';
import type { UdpPort } from './udp-port.js';
import { isLoopback, plainAddress } from './visitors.js';

export interface PublicUdp {
  /** The IP address that clients send UDP to. Default: the one that their WebSocket reached. */
  readonly publicAddress?: string;
  /** The UDP port that they send to, where a router maps another to ours. */
  readonly publicUdpPort?: number;
}

/**
 * Firefox sends to no loopback address. So its channel gets a port of its own on the machine's
 * other addresses, as Firefox's end has, and the shared port stays out of others' reach.
 */
const OWN_PORT: Entrance = {
  answerChannel: () => new NodeChannel({ role: 'answer', kind: 'datachannel', iceServers: [] }),
  candidatesOf: (channel) => channel.localCandidates?.() ?? [],
};

export function udpEntrance(
  { socket, headers }: IncomingMessage,
  udp: UdpPort,
  { publicAddress, publicUdpPort }: PublicUdp,
): Entrance {
  const reached = plainAddress(socket.localAddress);
  const address = publicAddress ?? reached;
  const isOnThisMachine = isLoopback(address) && headers['x-forwarded-for'] === undefined;
  if (isOnThisMachine && headers['user-agent']?.includes('Firefox/')) return OWN_PORT;

  const candidates = [{ address, port: publicUdpPort ?? udp.port }];
  // A port on every address replies from the one that the routes choose, and ICE takes a reply only
  // from where it sent. The answer is known within this turn of the event loop, so before any offer.
  if (udp.address === undefined) {
    sourceAddressTo(plainAddress(socket.remoteAddress), udp.port).then(
      (source) => source !== reached && candidates.push({ address: source, port: udp.port }),
      () => {},
    );
  }
  return { answerChannel: () => udp.answer(), candidatesOf: () => candidates };
}

/** Connecting a UDP socket sends nothing. */
async function sourceAddressTo(address: string, port: number): Promise<string> {
  const socket = createSocket(isIPv6(address) ? 'udp6' : 'udp4');
  try {
    socket.connect(port, address);
    await once(socket, 'connect');
    return plainAddress(socket.address().address);
  } finally {
    socket.close();
  }
}
