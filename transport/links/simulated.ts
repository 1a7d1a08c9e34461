/** A network path on virtual time. The same seed and calls give the same losses and delays. */
import { PACKET_OVERHEAD_BYTES } from '../limits.js';
import { Random } from '../random.js';
import type { Link, LinkKind } from './link.js';
import { TraceSlots } from './trace.js';

/** Each applies to both directions, independently. */
export interface Conditions {
  /** Half of it each way. */
  readonly rttMs: number;
  /** Each packet's delay varies evenly by up to this much either way, which also reorders. */
  readonly jitterMs: number;
  /** The chance that a packet is lost, from 0 to 1. */
  readonly loss: number;
  /** The chance that a packet starts a run of losses. */
  readonly burstLoss: number;
  /** The mean length of such a run, in packets. */
  readonly burstLength: number;
  /** The chance that a packet arrives twice. */
  readonly duplication: number;
  /** The chance that a packet is held back by up to `reorderMs`. */
  readonly reordering: number;
  readonly reorderMs: number;
  /** Counts the 93 bytes of headers that a real packet carries. */
  readonly bytesPerSecond: number;
  /** A packet that would wait longer than this for the link is dropped. */
  readonly queueMs: number;
}

const PERFECT: Conditions = {
  rttMs: 0,
  jitterMs: 0,
  loss: 0,
  burstLoss: 0,
  burstLength: 4,
  duplication: 0,
  reordering: 0,
  reorderMs: 50,
  bytesPerSecond: Number.POSITIVE_INFINITY,
  queueMs: 10_000,
};
const NEVER = Number.POSITIVE_INFINITY;
const CHANCES: readonly string[] = ['loss', 'burstLoss', 'duplication', 'reordering'];

export interface SimulatedLinkOptions extends Partial<Conditions> {
  readonly seed?: number;
  /** What the ends call themselves. It changes nothing about delivery. Default `'datachannel'`. */
  readonly kind?: LinkKind;
}

/** One packet's way across the link. A packet that arrives twice makes two. */
export interface Flight {
  readonly direction: 'up' | 'down';
  readonly bytes: number;
  readonly sentAtMs: number;
  /** Infinity if it is lost. `onSend` may change it. */
  arrivesAtMs: number;
  /** Set once it is handed over, which a stall puts off. */
  deliveredAtMs?: number;
}

interface Direction {
  readonly name: Flight['direction'];
  readonly random: Random;
  inBurst: boolean;
  busyUntilMs: number;
  trace?: TraceSlots;
}

interface Delivery {
  readonly arrivesAtMs: number;
  readonly flight: Flight;
  readonly to: Link;
  readonly packet: Uint8Array;
}

export function checkDuration(durationMs: number): void {
  if (durationMs >= 0 && Number.isFinite(durationMs)) return;
  throw new RangeError(`${durationMs} is not a duration. Give a finite number of ms, 0 or more.`);
}

export class SimulatedLink {
  /** Sends "up". */
  readonly client: Link;
  /** Sends "down". */
  readonly server: Link;
  /** Sees each packet as it is sent, with the fate that the conditions gave it. */
  onSend: ((flight: Flight) => void) | undefined;
  private conditions = PERFECT;
  private readonly up: Direction;
  private readonly down: Direction;
  private readonly closed = new Set<Link>();
  /** Soonest first. */
  private readonly deliveries: Delivery[] = [];
  private stalledUntilMs = 0;
  private darkUntilMs = 0;

  /** `clock` gives the virtual time in milliseconds. */
  constructor(
    private readonly clock: () => number,
    { seed = 1, kind = 'datachannel', ...conditions }: SimulatedLinkOptions = {},
  ) {
    const random = new Random(seed);
    this.up = { name: 'up', random: random.fork(), inBurst: false, busyUntilMs: 0 };
    this.down = { name: 'down', random: random.fork(), inBurst: false, busyUntilMs: 0 };
    this.client = {
      kind,
      send: (packet) => this.carry(packet, this.up, this.client, this.server),
      close: () => this.closed.add(this.client),
    };
    this.server = {
      kind,
      send: (packet) => this.carry(packet, this.down, this.server, this.client),
      close: () => this.closed.add(this.server),
    };
    this.set(conditions);
  }

  /** When `deliver` next has work. */
  get nextArrivalMs(): number {
    return Math.max(this.deliveries[0]?.arrivesAtMs ?? NEVER, this.stalledUntilMs);
  }

  /** Changes the named conditions for packets sent from now on. */
  set(changes: Partial<Conditions>): void {
    for (const [name, value] of Object.entries(changes)) {
      if (!Object.hasOwn(PERFECT, name)) {
        const known = Object.keys(PERFECT).join(', ');
        throw new TypeError(`"${name}" is not a network condition. Use one of: ${known}.`);
      }
      const isChance = CHANCES.includes(name);
      if (!(typeof value === 'number' && value >= 0 && (!isChance || value <= 1))) {
        const range = isChance ? 'from 0 to 1' : 'of 0 or more';
        throw new RangeError(`The condition ${name} is ${value}. Give a number ${range}.`);
      }
    }
    this.conditions = { ...this.conditions, ...changes };
  }

  /** From now on packets leave only at these times, in a loop; see `parseTrace`. */
  replay(trace: { readonly up: readonly number[]; readonly down: readonly number[] }): void {
    this.up.trace = new TraceSlots(trace.up, this.clock());
    this.down.trace = new TraceSlots(trace.down, this.clock());
  }

  /** Holds packets both ways, then delivers them all. */
  stall(durationMs: number): void {
    checkDuration(durationMs);
    this.stalledUntilMs = Math.max(this.stalledUntilMs, this.clock() + durationMs);
  }

  /** Drops every packet sent in that time, both ways. */
  blackout(durationMs: number): void {
    checkDuration(durationMs);
    this.darkUntilMs = Math.max(this.darkUntilMs, this.clock() + durationMs);
  }

  /** Hands over every packet that has arrived by now. */
  deliver(): void {
    const nowMs = this.clock();
    while (this.nextArrivalMs <= nowMs) {
      const { flight, to, packet } = this.deliveries.shift() as Delivery;
      flight.deliveredAtMs = nowMs;
      if (!this.closed.has(to)) to.onPacket?.(packet, nowMs);
    }
  }

  /** @internal As a new link on the same path: both ends are open, and nothing is on its way. */
  reopen(): void {
    this.closed.clear();
    this.deliveries.length = 0;
  }

  private carry(packet: Uint8Array, direction: Direction, from: Link, to: Link): void {
    if (this.closed.has(from)) return;
    const sentAtMs = this.clock();
    const bytes = packet.length;
    for (const drawnMs of this.arrivals(bytes, direction, sentAtMs)) {
      const flight: Flight = { direction: direction.name, bytes, sentAtMs, arrivesAtMs: drawnMs };
      this.onSend?.(flight);
      const { arrivesAtMs } = flight;
      if (!(arrivesAtMs >= sentAtMs)) {
        throw new RangeError(
          `onSend set arrivesAtMs to ${arrivesAtMs}. Give a time from ${sentAtMs} on, or Infinity.`,
        );
      }
      if (arrivesAtMs === NEVER) continue;
      const before = this.deliveries.findLastIndex((other) => other.arrivesAtMs <= arrivesAtMs);
      const delivery = { arrivesAtMs, flight, to, packet: new Uint8Array(packet) };
      this.deliveries.splice(before + 1, 0, delivery);
    }
  }

  /** When each copy of a packet arrives. */
  private arrivals(bytes: number, direction: Direction, nowMs: number): number[] {
    if (nowMs < this.darkUntilMs) return [NEVER];
    const leavesAtMs = this.enqueue(bytes + PACKET_OVERHEAD_BYTES, direction, nowMs);
    if (leavesAtMs === undefined || this.loses(direction)) return [NEVER];

    const { rttMs, jitterMs, duplication, reordering, reorderMs } = this.conditions;
    const { random } = direction;
    const arrival = (): number => {
      const heldMs = random.chance(reordering) ? random.next() * reorderMs : 0;
      return leavesAtMs + (Math.max(0, rttMs / 2 + (2 * random.next() - 1) * jitterMs) + heldMs);
    };
    return random.chance(duplication) ? [arrival(), arrival()] : [arrival()];
  }

  /** When the packet gets through the bottleneck, or undefined if its queue is full. */
  private enqueue(wireBytes: number, direction: Direction, nowMs: number): number | undefined {
    const { bytesPerSecond, queueMs } = this.conditions;
    if (bytesPerSecond === 0 || direction.busyUntilMs - nowMs > queueMs) return undefined;
    const sentAtMs = Math.max(nowMs, direction.busyUntilMs) + (1000 * wireBytes) / bytesPerSecond;
    direction.busyUntilMs = direction.trace?.take(wireBytes, sentAtMs) ?? sentAtMs;
    return direction.busyUntilMs;
  }

  /** The Gilbert model for bursts, and independent loss on top. */
  private loses(direction: Direction): boolean {
    const { loss, burstLoss, burstLength } = this.conditions;
    const { random, inBurst } = direction;
    direction.inBurst = random.chance(inBurst ? 1 - 1 / burstLength : burstLoss);
    return direction.inBurst || random.chance(loss);
  }
}
