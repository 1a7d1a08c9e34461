/** The packets whose fate is unknown. Each is settled exactly once, as delivered or lost. */
import { MalformedError } from '../errors.js';
import type { Route } from '../links/routes.js';
import { ACK_WINDOW, type Fragment, type InputRun } from './packet.js';
import { unwrap16 } from './sequence.js';

/** Only a peer that withholds acks while it keeps talking can reach this. */
const MAX_UNSETTLED = 2048;

export interface SentPacket {
  readonly sequence: number;
  readonly sentAtMs: number;
  /** With the headers of the layers below. */
  readonly wireBytes: number;
  readonly route: Route;
  /** False for a bare ack, which the peer need not answer. */
  readonly wantsAck: boolean;
  /** Whether the sender is told its fate. */
  readonly tracked: boolean;
  readonly run: InputRun | undefined;
  readonly fragments: readonly Fragment[];
}

export class SentPackets {
  nextSequence = 1;
  bytesInFlight = 0;
  /** When the oldest packet left that nothing later has been acked for. */
  unansweredSinceMs: number | undefined;
  newestAckedSentAtMs = 0;
  #newestAcked = 0;
  readonly #unsettled: SentPacket[] = [];
  readonly #onSettled: (packet: SentPacket, delivered: boolean) => void;

  constructor(onSettled: (packet: SentPacket, delivered: boolean) => void) {
    this.#onSettled = onSettled;
  }

  /** Whether data is in doubt, which only an ack for a later packet can settle. */
  get hasDataInFlight(): boolean {
    return this.#unsettled.some(
      (packet) => packet.tracked || packet.run !== undefined || packet.fragments.length > 0,
    );
  }

  add(packet: SentPacket): void {
    this.nextSequence++;
    this.#unsettled.push(packet);
    if (packet.wantsAck) {
      this.bytesInFlight += packet.wireBytes;
      this.unansweredSinceMs ??= packet.sentAtMs;
    }
    if (this.#unsettled.length > MAX_UNSETTLED) {
      this.#settle(this.#unsettled.shift() as SentPacket, false);
    }
  }

  /** The whole number of an ack. `inOrder` says that its packet is the peer's newest. */
  identifyAck(low: number, inOrder: boolean): number {
    const ack = unwrap16(low, this.nextSequence);
    if (ack >= this.nextSequence || ack < (inOrder ? this.#newestAcked : 0)) {
      throw new MalformedError('it acks a packet that was not sent, or takes an ack back');
    }
    return ack;
  }

  find(sequence: number): SentPacket | undefined {
    for (const packet of this.#unsettled) if (packet.sequence === sequence) return packet;
    return undefined;
  }

  /**
   * A missing packet is lost once one sent `reorderMs` after it has arrived (as RFC 8985), so
   * loss is judged from evidence and needs no timer.
   */
  acknowledge(ack: number, missing: number, reorderMs: number): void {
    if (ack > this.#newestAcked) {
      this.#newestAcked = ack;
      this.newestAckedSentAtMs = this.find(ack)?.sentAtMs ?? this.newestAckedSentAtMs;
    }
    const lostBeforeMs = this.newestAckedSentAtMs - reorderMs;
    const unsettled = this.#unsettled;
    const hasArrived = ({ sequence }: SentPacket): boolean =>
      sequence === ack ||
      (ack - sequence <= ACK_WINDOW && !((missing >>> (ack - sequence - 1)) & 1));
    const settled: SentPacket[] = [];
    let kept = 0;
    this.unansweredSinceMs = undefined;
    for (const packet of unsettled) {
      const age = ack - packet.sequence;
      if (age >= 0 && (hasArrived(packet) || age > ACK_WINDOW || packet.sentAtMs < lostBeforeMs)) {
        settled.push(packet);
        continue;
      }
      unsettled[kept++] = packet;
      if (packet.wantsAck && packet.sequence > this.#newestAcked)
        this.unansweredSinceMs ??= packet.sentAtMs;
    }
    while (unsettled.length > kept) unsettled.pop();
    // Listeners may send, so the list is whole before any of them runs.
    for (const packet of settled) this.#settle(packet, hasArrived(packet));
  }

  #settle(packet: SentPacket, delivered: boolean): void {
    if (packet.wantsAck) this.bytesInFlight -= packet.wireBytes;
    this.#onSettled(packet, delivered);
  }
}
