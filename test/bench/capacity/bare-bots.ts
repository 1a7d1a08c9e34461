/** Peers that send packets of a given size and rate. */
import { once } from 'node:events';
import { barePeer } from './bare-peer.js';
import { repeat, settingsOfBots } from './crowd.js';

const { players, upHz, upBytes } = settingsOfBots();
const ends = [];
while (ends.length < players) {
  const { peer, channel } = barePeer({}, (sdp) => process.send({ sdp }));
  const opened = new Promise((resolve) => channel.onOpen(resolve));
  channel.onMessage(() => {});
  peer.setLocalDescription('offer');
  const [{ sdp }] = await once(process, 'message');
  peer.setRemoteDescription(sdp, 'answer');
  await opened;
  ends.push({ peer, channel });
}
const packet = new Uint8Array(Math.round(upBytes));
const send =
  ({ channel }) =>
  () =>
    channel.isOpen() && channel.sendMessageBinary(packet);
repeat(ends.map(send), upHz, 1);
process.send('ready');
