/**
 * A client and its network, cut down to what the server can tell: 5% loss each way, and acks a
 * round trip of 100 ms later. Whole clients would push the server out of the caches between ticks.
 */
import { BitWriter } from 'tautline/transport';
import { decodePacket, encodePacket } from '../../../dist/transport/packets/packet.js';
import { ReceivedPackets } from '../../../dist/transport/packets/received-packets.js';
import { Random } from '../../../dist/transport/random.js';

const LOSS = 0.05;
const ROUND_TRIP_TICKS = 3;
const writer = new BitWriter(65_536);

export class FarEnd {
  kind = 'datachannel';
  /** `[payload, sequence, now]` of what arrived, to be decoded afterwards. */
  kept = [];
  #received = new ReceivedPackets();
  #sent = [];
  #acks = Array(ROUND_TRIP_TICKS).fill(undefined);
  #sequence = 0;
  #random;
  #keeps;

  constructor(seed, keeps) {
    this.#random = new Random(seed);
    this.#keeps = keeps;
  }

  send(packet) {
    this.#sent.push(packet);
  }

  close() {}

  /** Timed: hands the server the ack that is due. */
  deliver(now) {
    const [ack] = this.#acks;
    if (ack) this.onPacket(ack, now);
  }

  /** Untimed: takes this tick's packets, and answers them. */
  answer(now) {
    for (let packet = this.#sent.shift(); packet; packet = this.#sent.shift()) {
      if (this.#random.chance(LOSS)) continue;
      const sequence = this.#received.identify((packet[1] << 8) | packet[2]);
      this.#received.add(sequence, true, now);
      const payload = this.#keeps && decodePacket(packet).payload;
      if (payload) this.kept.push([payload, sequence, now]);
    }
    const acks = this.#received.acks(now);
    const ack = encodePacket(writer, {
      sequence: ++this.#sequence,
      acks,
      probe: false,
      fragments: [],
    });
    this.#acks.shift();
    this.#acks.push(this.#random.chance(LOSS) ? undefined : ack);
  }
}
