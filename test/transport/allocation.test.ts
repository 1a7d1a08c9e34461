/** A server sends and receives thousands of packets a second, and each byte allocated is work for the collector. */
import { getHeapStatistics } from 'node:v8';
import { Connection } from 'tautline/transport';
import { expect, test } from 'vitest';
import { percentile, stamped, stampOf, tap } from './pair.js';

const PACKETS_PER_BATCH = 200;
const BATCHES = 11;
const MAX_ROUNDS = 300;
const PAYLOAD = new Uint8Array(100);

/** The median leaves out the batches in which the collector ran. Rounds go on until the code is compiled. */
function bytesPerPacket(prepareBatch, enoughBytes) {
  let least = Number.POSITIVE_INFINITY;
  for (let round = 0; round < MAX_ROUNDS && least > enoughBytes; round++) {
    const batches = Array.from({ length: BATCHES }, () => {
      const run = prepareBatch();
      const before = getHeapStatistics().used_heap_size;
      run();
      const bytes = getHeapStatistics().used_heap_size - before;
      return bytes < 0 ? Number.POSITIVE_INFINITY : bytes;
    });
    least = Math.min(least, percentile(batches, 0.5) / PACKETS_PER_BATCH);
  }
  return least;
}

/**
 * A server's side of a link with a round trip of three packets, on which every twentieth is lost.
 * `inputsOf` gives the part of the client's packet that holds its inputs.
 */
function serverWith(link, inputsOf = () => []) {
  const server = new Connection(0, { onError: (error) => expect.unreachable(error) });
  const counts = { sent: 0, delivered: 0, lost: 0 };
  server.attach(link, 0);
  server.onNotice = (_, delivered) => (delivered ? counts.delivered++ : counts.lost++);
  const packetOf = (sequence) => {
    const ack = Math.max(0, sequence - 3 - (sequence % 20 === 3 ? 1 : 0));
    const ages = Array.from({ length: 32 }, (_, age) => age);
    const missing = ages.filter((age) => ack - 1 - age > 0 && (ack - 1 - age) % 20 === 0);
    const inputs = inputsOf(sequence);
    const flags = (missing.length << 5) | (inputs.length > 0 ? 4 : 0);
    return Uint8Array.of(flags, sequence >> 8, sequence, ack >> 8, ack, 0, ...missing, ...inputs);
  };
  const prepareBatch = () => {
    const steps = Array.from({ length: PACKETS_PER_BATCH }, (_, i) => {
      const sequence = counts.sent + i + 1;
      return [packetOf(sequence), sequence * 33.3];
    });
    return () => steps.forEach(step);
  };
  const step = (given) => {
    if (server.send(given[1], PAYLOAD)) counts.sent++;
    link.onPacket(given[0], given[1]);
    server.update(given[1]);
  };
  return { server, counts, prepareBatch };
}

const copyingLink = () => ({ kind: 'datachannel', copiesPackets: true, send() {}, close() {} });

test('a snapshot, its ack, its notice and an update allocate no object', () => {
  const { server, counts, prepareBatch } = serverWith(copyingLink());
  // A number that is passed between two functions can take 16 bytes. An array takes over 100.
  expect(bytesPerPacket(prepareBatch, 80)).toBeLessThanOrEqual(80);
  expect(server.stats).toMatchObject({ packetsSent: counts.sent, packetsReceived: counts.sent });
  expect(counts.lost / counts.sent).toBeCloseTo(0.05, 2);
  expect(counts.sent - counts.delivered - counts.lost).toBeLessThan(6);
});

test('a packet of inputs allocates only the one that is new', () => {
  // Eight one-byte inputs, of which each differs from the last, as docs/protocol.md lays them out.
  const inputsOf = (sequence) => {
    const first = Math.max(0, sequence - 8);
    const values = Array.from({ length: sequence - first }, (_, i) => 1 + ((first + i) % 200));
    const bits = values
      .map((value, i) => (i ? '101' : '11000000011') + value.toString(2).padStart(8, '0'))
      .join('');
    const bytes = bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2));
    return [first >> 8, first, values.length, ...bytes];
  };
  const { server, counts, prepareBatch } = serverWith(copyingLink(), inputsOf);
  let right = 0;
  server.onInput = (input, index) => input[0] === 1 + (index % 200) && right++;
  // An array with a buffer of its own takes about 220 bytes.
  expect(bytesPerPacket(prepareBatch, 400)).toBeLessThanOrEqual(400);
  expect(right).toBe(counts.sent);
});

test('a link that does not copy, and an interceptor, may keep what they are given', () => {
  const keeping = tap();
  const copies = [];
  const copying = { ...copyingLink(), send: (packet) => copies.push(packet.slice()) };
  const [plain, intercepted] = [new Connection(0), new Connection(0)];
  const held = [];
  plain.attach(keeping, 0);
  intercepted.attach(copying, 0);
  intercepted.intercept = (pass) => held.push(pass);
  for (const value of [1, 2, 3]) {
    plain.send(0, stamped(value));
    intercepted.send(0, stamped(10 * value));
  }
  for (const pass of held) pass(0);
  const stamps = (packets) => packets.map((packet) => stampOf(packet.subarray(-4)));
  expect([stamps(keeping.sent), stamps(copies)]).toEqual([
    [1, 2, 3],
    [10, 20, 30],
  ]);
});
