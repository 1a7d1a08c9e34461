/** The floor: the arena's packets, by size and rate, on one UDP port with no game behind it. */

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { asCell } from '../cells.js';
import { barePeer } from './bare-peer.js';
import { measure, repeat, startBots } from './crowd.js';
import arena from './game.js';

async function freePort() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

await asCell(async (settings) => {
  const port = await freePort();
  const config = { enableIceUdpMux: true, portRangeBegin: port, portRangeEnd: port };
  const totals = { packetsSent: 0, packetsReceived: 0, bytesSent: 0, bytesReceived: 0 };
  const packet = new Uint8Array(Math.round(settings.downBytes));
  const ends = [];
  const send =
    ({ channel }) =>
    () => {
      if (!channel.isOpen()) return;
      channel.sendMessageBinary(packet);
      totals.packetsSent++;
      totals.bytesSent += packet.length;
    };

  const stopBots = await startBots('bare-bots.ts', settings, (offer, bots) => {
    const { peer, channel } = barePeer(config, (sdp) => bots.send({ id: offer.id, sdp }));
    channel.onMessage(({ length }) => {
      totals.packetsReceived++;
      totals.bytesReceived += length;
    });
    // Given the client's address, it would start its handshake before the client has the answer.
    peer.setRemoteDescription(offer.sdp.replace(/^a=(candidate|end-of).*\r\n/gm, ''), 'offer');
    peer.setLocalDescription('answer');
    if (ends.push({ peer, channel }) < settings.players) return;
    repeat(ends.map(send), settings.downHz, arena.schema.settings.maxPlayers);
  });
  const figures = await measure(settings, () => ({ ...totals }));
  stopBots();
  return figures;
});
// Open peers would keep it alive.
process.exit();
