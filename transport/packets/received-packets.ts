/** Which of the peer's packets have arrived, and when they must be acknowledged. */
import { MalformedError } from '../errors.js';
import { ACK_WINDOW, type Acks, MAX_HELD_MS } from './packet.js';
import { unwrap16 } from './sequence.js';

/** Longer than a snapshot interval, so that acks ride on packets that go out anyway. */
const MAX_ACK_DELAY_MS = 50;
/** A gated sender cannot get this far ahead, even in a whole grace period. */
const MAX_SEQUENCE_JUMP = 8192;

export class ReceivedPackets implements Acks {
  ack = 0;
  missing = 0;
  heldMs = 0;
  #newestAtMs = 0;
  #owedCount = 0;
  #owedSinceMs = 0;

  /** The whole sequence number, or undefined for a duplicate or a packet too old to ack. */
  identify(low: number): number | undefined {
    const sequence = unwrap16(low, this.ack);
    const age = this.ack - sequence;
    if (-age > MAX_SEQUENCE_JUMP) throw new MalformedError('the sequence number is far ahead');
    if (age < 0) return sequence;
    const awaited = age > 0 && age <= ACK_WINDOW && (this.missing >>> (age - 1)) & 1;
    return awaited ? sequence : undefined;
  }

  add(sequence: number, wantsAck: boolean, nowMs: number): void {
    const step = sequence - this.ack;
    if (step > 0) {
      const kept = step < ACK_WINDOW ? this.missing << step : 0;
      const skipped = step > ACK_WINDOW ? -1 : ~(-1 << (step - 1));
      this.missing = kept | skipped;
      this.ack = sequence;
      this.#newestAtMs = nowMs;
    } else {
      this.missing &= ~(1 << (-step - 1));
    }
    if (wantsAck && this.#owedCount++ === 0) this.#owedSinceMs = nowMs;
  }

  /** A burst is acked early, so that each packet is named in several acks before it ages out. */
  isAckDue(nowMs: number): boolean {
    if (this.#owedCount === 0) return false;
    return this.#owedCount >= ACK_WINDOW / 4 || nowMs - this.#owedSinceMs >= MAX_ACK_DELAY_MS;
  }

  /** Good until the next packet arrives. */
  acks(nowMs: number): Acks {
    this.heldMs = Math.max(0, Math.min(MAX_HELD_MS, nowMs - this.#newestAtMs)) | 0;
    return this;
  }

  markAcked(): void {
    this.#owedCount = 0;
  }
}
