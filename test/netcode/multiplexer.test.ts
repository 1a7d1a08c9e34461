import { expect, test } from 'vitest';
import { Multiplexer } from '../../netcode/protocol/signals/multiplexer.js';

/** Two ends, whose frames stay on the wire until they are delivered. */
function wired() {
  const wires = [[], []];
  const sockets = wires.map((wire) => {
    const send = (frame) => wire.push(frame);
    return { send, sendText: send, close() {} };
  });
  function deliver(from) {
    const to = sockets[1 - from];
    for (const frame of wires[from].splice(0))
      typeof frame === 'string' ? to.onText(frame, 0) : to.onPacket(frame, 0);
  }
  return { ends: sockets.map((socket) => new Multiplexer(socket)), deliver };
}

test("a guest's packet waits behind at most 128 KiB of a checkpoint, which arrives whole", () => {
  const { ends, deliver } = wired();
  const [host, relay] = ends;
  const checkpoint = Uint8Array.from({ length: 1024 * 1024 }, (_, index) => index % 251);
  const parts = [];
  const arrivals = [];
  const note = (what) => arrivals.push([what, Buffer.concat(parts).length]);
  relay.checkpoints.onPacket = (part) => parts.push(part);
  relay.checkpoints.onText = () => note('end');
  relay.open(1).onPacket = () => note('packet');

  const guest = host.open(1);
  host.checkpoints.send(checkpoint);
  host.checkpoints.sendText('{}');
  guest.send(Uint8Array.of(1));
  for (let trips = 0; trips < 20; trips++) for (const from of [0, 1]) deliver(from);
  expect(arrivals).toEqual([
    ['packet', 128 * 1024],
    ['end', 1024 * 1024],
  ]);
  expect(Buffer.concat(parts).equals(checkpoint)).toBe(true);
});

test('a stream that is acked carries on without end, and frames for no stream are only counted', () => {
  const { ends, deliver } = wired();
  const [host, relay] = ends;
  const counts = { packets: 0, strays: 0 };
  const stream = host.open(1);
  relay.open(1).onPacket = () => counts.packets++;
  relay.onStray = () => counts.strays++;
  for (let trips = 0; trips < 100; trips++) {
    for (let i = 0; i < 50; i++) stream.send(new Uint8Array(1000));
    for (const from of [0, 1]) deliver(from);
  }
  for (const text of ['1+', '2 {}', '2.']) host.socket.sendText(text);
  host.socket.send(Uint8Array.of(0));
  deliver(0);
  expect(counts).toEqual({ packets: 5000, strays: 4 });
});

test('an end that acks what it has not read fills no more than 1 MiB of the socket', () => {
  const { ends, deliver } = wired();
  const [host, relay] = ends;
  let packets = 0;
  const stream = host.open(1);
  relay.open(1).onPacket = () => packets++;
  for (const bufferedBytes of [2 ** 20 - 1, 2 ** 20, 2 ** 20 + 1, 0]) {
    host.socket.bufferedBytes = bufferedBytes;
    stream.send(Uint8Array.of(1));
  }
  deliver(0);
  expect(packets).toBe(2);
});
