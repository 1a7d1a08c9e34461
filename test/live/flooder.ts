/** For eight seconds, misbehaves toward the test's own server in every way that it can. */
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'tautline/transport';
import { WebSocket } from 'ws';
import game from './crowd-game.js';

const [url, udpPort] = process.argv.slice(2);
const definition = game.schema.hash;
const endsAt = Date.now() + 8000;
const sent = { frames: 0, datagrams: 0, inputs: 0 };

async function floodSocket() {
  const socket = new WebSocket(url).on('error', () => {});
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'hello', version: 1, definition }));
  await once(socket, 'message');
  while (socket.readyState === socket.OPEN && Date.now() < endsAt) {
    for (let i = 0; i < 500; i++, sent.frames++) socket.send(randomBytes(i % 60));
    await sleep(50);
  }
  socket.terminate();
}

async function floodPort() {
  const socket = createSocket('udp4');
  while (Date.now() < endsAt) {
    for (let i = 0; i < 200; i++, sent.datagrams++)
      socket.send(randomBytes(100), Number(udpPort), '127.0.0.1');
    await sleep(50);
  }
  socket.close();
}

/** Well-formed, on a real DataChannel, and far too many. */
async function floodInputs() {
  const connection = await connect({ url, definition });
  while (connection.state === 'open' && Date.now() < endsAt) {
    while (sent.inputs - connection.deliveredInputs < 4000)
      sent.inputs = 1 + connection.sendInput(Uint8Array.of(0x80));
    for (let i = 0; i < 50; i++) connection.send(performance.now());
    await sleep(50);
  }
  connection.abort(new Error());
}

await Promise.all([
  floodPort(),
  floodInputs(),
  (async () => {
    while (Date.now() < endsAt) await floodSocket();
  })(),
]);
console.log(JSON.stringify(sent));
