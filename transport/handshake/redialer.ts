/** Opens one socket after another to a server: when, at which address, and how long each may take. */
import { messageOf } from '../errors.js';
import type { Platform, Socket } from '../links/link.js';
import { HANDSHAKE_MS, REDIAL_INTERVAL_MS } from '../timing.js';
import { AddressList, IN_CIRCLES } from './address-list.js';

export class Redialer {
  readonly addresses: AddressList;
  #dialedAtMs = Number.NEGATIVE_INFINITY;
  readonly #platform: Platform;
  readonly #onDial: (socket: Socket) => void;
  readonly #onFail: (reason: string) => void;

  /** `onDial` gets each socket before it opens, and `onFail` must close the last. */
  constructor(
    platform: Platform,
    url: string,
    onDial: (socket: Socket) => void,
    onFail: (reason: string) => void,
  ) {
    this.addresses = new AddressList(url);
    this.#platform = platform;
    this.#onDial = onDial;
    this.#onFail = onFail;
  }

  dialIfDue(nowMs: number): void {
    if (nowMs - this.#dialedAtMs >= REDIAL_INTERVAL_MS) this.#dial(nowMs);
  }

  /** The next dial need not wait for its turn. */
  hurry(): void {
    this.#dialedAtMs = Number.NEGATIVE_INFINITY;
  }

  /** Dials at once: there, or else the same address again. */
  redirect(url: string | undefined, nowMs: number): void {
    if (this.addresses.redirect(url)) this.#dial(nowMs);
    else this.#onFail(IN_CIRCLES);
  }

  /** While an answer is awaited. The wait counts from the dial, or from `sinceMs` if that is later. */
  failIfOverdue(nowMs: number, sinceMs = this.#dialedAtMs): void {
    if (nowMs - Math.max(this.#dialedAtMs, sinceMs) > HANDSHAKE_MS)
      this.#onFail(`no answer in ${HANDSHAKE_MS / 1000} s`);
  }

  #dial(nowMs: number): void {
    this.#dialedAtMs = nowMs;
    try {
      const socket = this.#platform.openSocket(this.addresses.next());
      socket.onClose = (reason) => {
        this.#dialedAtMs -= this.addresses.skippedShare * REDIAL_INTERVAL_MS;
        this.#onFail(reason);
      };
      this.#onDial(socket);
    } catch (error) {
      this.#onFail(messageOf(error));
    }
  }
}
