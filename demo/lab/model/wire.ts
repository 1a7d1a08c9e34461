/**
 * A log of a link's packets. It can also model an ordered link, such as TCP: a lost packet is sent
 * again, and all that follow it are held until it arrives. It has no congestion control.
 */
import type { Conditions, Flight } from 'tautline/testing';
import { seededNoise } from './noise.js';

/** A sender notices a loss a round trip after the next few packets have left. */
const NEXT_PACKETS_MS = 100;
/** A copy that is lost too waits for a timer. */
const RESEND_TIMEOUT_MS = 200;

export interface Packet {
  readonly flight: Flight;
  /** When each copy that was lost left. */
  readonly lostAtMs: readonly number[];
  /** When the copy that gets through leaves, and when it reaches the far end. Infinity if none. */
  readonly leavesAtMs: number;
  readonly landsAtMs: number;
}

export interface PacketCounts {
  readonly inFlight: number;
  readonly lost: number;
  /** Those that have reached the far end and had to wait there. */
  readonly held: number;
}

export class Wire {
  /** The client's packets, oldest first. Times are the simulation's. */
  readonly sent: Packet[] = [];
  private readonly noise = seededNoise();
  private readonly releasedAtMs = { up: 0, down: 0 };

  constructor(
    private readonly network: Pick<Conditions, 'rttMs'> & Partial<Conditions>,
    private readonly isOrdered: boolean,
  ) {}

  carry(flight: Flight): void {
    const packet = this.isOrdered ? this.inOrder(flight) : asItIs(flight);
    if (flight.direction === 'up') this.sent.push(packet);
  }

  count(fromMs: number, nowMs: number): PacketCounts {
    const counts = { inFlight: 0, lost: 0, held: 0 };
    for (const { flight, lostAtMs, leavesAtMs, landsAtMs } of this.sent) {
      if (flight.sentAtMs < fromMs) continue;
      counts.lost += lostAtMs.filter((atMs) => atMs <= nowMs).length;
      if (leavesAtMs <= nowMs && nowMs < landsAtMs) counts.inFlight++;
      if (landsAtMs < Math.min(nowMs, flight.deliveredAtMs ?? nowMs) - 1) counts.held++;
    }
    return counts;
  }

  private inOrder(flight: Flight): Packet {
    const packet = Number.isFinite(flight.arrivesAtMs) ? asItIs(flight) : this.resent(flight);
    flight.arrivesAtMs = Math.max(packet.landsAtMs, this.releasedAtMs[flight.direction]);
    this.releasedAtMs[flight.direction] = flight.arrivesAtMs;
    return packet;
  }

  private resent(flight: Flight): Packet {
    const { rttMs, loss = 0 } = this.network;
    const lostAtMs = [flight.sentAtMs];
    let leavesAtMs = flight.sentAtMs + NEXT_PACKETS_MS + rttMs;
    while (this.noise() < loss) {
      lostAtMs.push(leavesAtMs);
      leavesAtMs += RESEND_TIMEOUT_MS + rttMs;
    }
    return { flight, lostAtMs, leavesAtMs, landsAtMs: leavesAtMs + rttMs / 2 };
  }
}

function asItIs(flight: Flight): Packet {
  const { sentAtMs, arrivesAtMs } = flight;
  return Number.isFinite(arrivesAtMs)
    ? { flight, lostAtMs: [], leavesAtMs: sentAtMs, landsAtMs: arrivesAtMs }
    : { flight, lostAtMs: [sentAtMs], leavesAtMs: arrivesAtMs, landsAtMs: arrivesAtMs };
}
