/** Small inputs, repeated in every packet until acknowledged, and delivered once, in order. */
import { sameBytes } from '../bits.js';
import { MalformedError, QueueFullError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { codedInputBits, NO_INPUT } from '../packets/input-coding.js';
import { INPUTS_HEADER_BYTES, type InputRun, MAX_PER_PACKET } from '../packets/packet.js';
import { unwrap16 } from '../packets/sequence.js';

interface QueuedInput {
  readonly bytes: Uint8Array;
  /** How many unsettled packets hold it. */
  carriers: number;
  delivered: boolean;
}

const isDue = (input: QueuedInput, index: number): boolean =>
  !input.delivered && input.carriers === 0 && index < LIMITS.inputWindow;

export class RedundantSender {
  /** Every input numbered below this has reached the peer. */
  deliveredCount = 0;
  /** How many inputs have differed from the one before. */
  changes = 0;
  readonly #queue: QueuedInput[] = [];
  #newest: Uint8Array = NO_INPUT;

  get isDrained(): boolean {
    return this.#queue.length === 0;
  }

  get undeliveredCount(): number {
    return this.#queue.length;
  }

  /** Whether some input is in no packet that could still arrive. */
  get hasDue(): boolean {
    return this.#queue.length > 0 && this.#queue.some(isDue);
  }

  push(bytes: Uint8Array): number {
    if (bytes.length > LIMITS.inputBytes) {
      throw new RangeError(
        `An input of ${bytes.length} bytes is over the limit of ${LIMITS.inputBytes}. Send it as a message.`,
      );
    }
    if (this.#queue.length >= LIMITS.queuedInputs) {
      throw new QueueFullError(
        `${LIMITS.queuedInputs} inputs are waiting for the peer. Send no more until it answers.`,
      );
    }
    if (!sameBytes(bytes, this.#newest)) this.changes++;
    this.#newest = new Uint8Array(bytes);
    this.#queue.push({ bytes: this.#newest, carriers: 0, delivered: false });
    return this.deliveredCount + this.#queue.length - 1;
  }

  /**
   * From the oldest input that is not on its way, so that a backlog drains at a packet per send,
   * not a packet per round trip, and then back over those that are.
   * `presumeLost` starts at the oldest of all, for when the link has gone quiet.
   */
  take(
    maxBytes: number,
    presumeLost: boolean,
    maxRepeats: number = MAX_PER_PACKET,
  ): InputRun | undefined {
    const queue = this.#queue;
    if (queue.length === 0) return undefined;
    const due = presumeLost ? 0 : queue.findIndex(isDue);
    const end = Math.min(queue.length, LIMITS.inputWindow);
    let from = due >= 0 ? due : end - 1;
    let to = from;
    let spareBits = (Math.min(maxBytes, LIMITS.redundancyBytes) - INPUTS_HEADER_BYTES) * 8;

    while (to < end && to - from < MAX_PER_PACKET) {
      const cost = this.#bitsFor(to, to === from);
      if (cost > spareBits) break;
      spareBits -= cost;
      to++;
    }
    if (to === from) return undefined;
    const oldest = Math.max(0, from - maxRepeats, to - MAX_PER_PACKET);
    while (from > oldest) {
      const cost =
        this.#bitsFor(from - 1, true) + this.#bitsFor(from, false) - this.#bitsFor(from, true);
      if (cost > spareBits) break;
      spareBits -= cost;
      from--;
    }

    const taken = queue.slice(from, to);
    for (const input of taken) input.carriers++;
    return { first: this.deliveredCount + from, inputs: taken.map((input) => input.bytes) };
  }

  settle(run: InputRun, delivered: boolean): void {
    const start = run.first - this.deliveredCount;
    for (let i = Math.max(0, start); i < start + run.inputs.length; i++) {
      const input = this.#queue[i] as QueuedInput;
      input.carriers--;
      input.delivered ||= delivered;
    }
    while (this.#queue[0]?.delivered) {
      this.#queue.shift();
      this.deliveredCount++;
    }
  }

  #bitsFor(index: number, leads: boolean): number {
    const previous = leads ? NO_INPUT : (this.#queue[index - 1] as QueuedInput).bytes;
    return codedInputBits((this.#queue[index] as QueuedInput).bytes, previous);
  }
}

export class RedundantReceiver {
  /** The number of the input that `shift` gives next. */
  next = 0;
  readonly #arrived = new Map<number, Uint8Array>();

  /** The part of a decoded run that is still wanted, with its whole number. Changes nothing. */
  identify(run: InputRun): InputRun {
    const first = unwrap16(run.first, this.next);
    if (first < 0 || first + run.inputs.length > this.next + LIMITS.inputWindow) {
      throw new MalformedError('inputs are numbered outside the window');
    }
    const seen = Math.max(0, this.next - first);
    return { first: first + seen, inputs: run.inputs.slice(seen) };
  }

  add({ first, inputs }: InputRun): void {
    for (const [offset, input] of inputs.entries()) this.#arrived.set(first + offset, input);
  }

  shift(): Uint8Array | undefined {
    const input = this.#arrived.get(this.next);
    if (input) this.#arrived.delete(this.next++);
    // Repeats share one array until here.
    return input?.slice();
  }
}
