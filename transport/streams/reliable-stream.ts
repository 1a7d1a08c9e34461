/** Messages delivered once and in order: cut into fragments, each sent again when it is lost. */
import { MalformedError, QueueFullError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { FRAGMENT_HEADER_BYTES, type Fragment, MAX_PER_PACKET } from '../packets/packet.js';
import { unwrap16 } from '../packets/sequence.js';

export class ReliableSender {
  queuedBytes = 0;
  /** The messages that have not reached the peer, each with the id that follows its last fragment. */
  readonly waiting: { readonly bytes: Uint8Array; readonly endId: number }[] = [];
  /** By id, from `oldestId` up to `nextId`, less those delivered. */
  readonly #undelivered = new Map<number, Fragment>();
  readonly #lost: Fragment[] = [];
  #oldestId = 0;
  #unsentId = 0;
  #nextId = 0;
  readonly #lookahead: number;

  /** `lookahead` is how many fragments may be sent past the end of the oldest undelivered message. */
  constructor(lookahead: number) {
    this.#lookahead = lookahead;
  }

  get isDrained(): boolean {
    return this.#undelivered.size === 0;
  }

  get hasDue(): boolean {
    return this.#unsentId < this.#nextId + this.#lost.length && this.#peek() !== undefined;
  }

  push(message: Uint8Array): void {
    if (message.length > LIMITS.messageBytes) {
      throw new RangeError(
        `A message of ${message.length} bytes is over the limit of ${LIMITS.messageBytes}. Split it.`,
      );
    }
    const count = Math.max(1, Math.ceil(message.length / LIMITS.fragmentBytes));
    if (
      this.queuedBytes + message.length > LIMITS.queuedMessageBytes ||
      this.#undelivered.size + count > LIMITS.queuedFragments
    ) {
      throw new QueueFullError(
        `The message queue is full: ${this.queuedBytes} bytes in ${this.#undelivered.size} fragments wait for the peer. Send again once it drains.`,
      );
    }
    const copy = new Uint8Array(message);
    for (let i = 0; i < count; i++) {
      const id = this.#nextId++;
      const bytes = copy.subarray(i * LIMITS.fragmentBytes, (i + 1) * LIMITS.fragmentBytes);
      this.#undelivered.set(id, { id, last: i === count - 1, bytes });
    }
    this.queuedBytes += message.length;
    this.waiting.push({ bytes: copy, endId: this.#nextId });
  }

  /** The fragments that are due and fit, lost ones first. */
  take(maxBytes: number): Fragment[] {
    const taken: Fragment[] = [];
    let spareBytes = maxBytes - 1;
    for (let next = this.#peek(); next && taken.length < MAX_PER_PACKET; next = this.#peek()) {
      spareBytes -= FRAGMENT_HEADER_BYTES + next.bytes.length;
      if (spareBytes < 0) break;
      taken.push(next);
      if (!this.#lost.shift()) this.#unsentId++;
    }
    return taken;
  }

  settle(fragments: readonly Fragment[], delivered: boolean): void {
    if (!delivered) {
      this.#lost.push(...fragments);
      return;
    }
    for (const { id, bytes } of fragments) {
      this.#undelivered.delete(id);
      this.queuedBytes -= bytes.length;
    }
    while (this.#oldestId < this.#unsentId && !this.#undelivered.has(this.#oldestId))
      this.#oldestId++;
    while (this.waiting[0] && this.waiting[0].endId <= this.#oldestId) this.waiting.shift();
  }

  #peek(): Fragment | undefined {
    const inWindow =
      this.#unsentId < this.#oldestId + LIMITS.fragmentWindow &&
      this.#unsentId < (this.waiting[0]?.endId ?? 0) + this.#lookahead;
    return this.#lost[0] ?? (inWindow ? this.#undelivered.get(this.#unsentId) : undefined);
  }
}

export class ReliableReceiver {
  #nextId = 0;
  readonly #arrived = new Map<number, Fragment>();
  #parts: Uint8Array[] = [];
  #partBytes = 0;
  #longestFragmentBytes = 0;

  /** Decoded fragments with their whole ids. Changes nothing. */
  identify(fragments: readonly Fragment[]): Fragment[] {
    return fragments.map((fragment) => {
      const id = unwrap16(fragment.id, this.#nextId);
      if (id < 0 || id >= this.#nextId + LIMITS.fragmentWindow) {
        throw new MalformedError('a fragment is numbered outside the window');
      }
      return { ...fragment, id };
    });
  }

  add(fragments: readonly Fragment[]): void {
    for (const fragment of fragments) {
      if (fragment.id >= this.#nextId) this.#arrived.set(fragment.id, fragment);
      this.#longestFragmentBytes = Math.max(this.#longestFragmentBytes, fragment.bytes.length);
    }
  }

  /**
   * The next whole message. `'oversized'` is final: more has come than a sender with that
   * `lookahead`, and no message over `maxBytes`, could have sent.
   */
  shift(maxBytes: number, lookahead: number): Uint8Array | 'oversized' | undefined {
    const maxHeld = Math.floor(maxBytes / LIMITS.fragmentBytes) + 1 + lookahead;
    if (this.#parts.length + this.#arrived.size > maxHeld || this.#longestFragmentBytes > maxBytes)
      return 'oversized';
    for (let next = this.#arrived.get(this.#nextId); next; next = this.#arrived.get(this.#nextId)) {
      if (this.#partBytes + next.bytes.length > maxBytes) return 'oversized';
      this.#arrived.delete(this.#nextId++);
      this.#parts.push(next.bytes);
      this.#partBytes += next.bytes.length;
      if (next.last) return this.#assemble();
    }
    return undefined;
  }

  #assemble(): Uint8Array {
    const message = new Uint8Array(this.#partBytes);
    for (const [i, part] of this.#parts.entries()) message.set(part, i * LIMITS.fragmentBytes);
    this.#parts = [];
    this.#partBytes = 0;
    return message;
  }
}
