/** Finds a hosted room its next host: it asks one guest at a time, the longest here first. */
import { SUCCESSOR_ANSWER_MS } from '../../protocol/signals/timing.js';
import type { Guest } from './splice.js';

export class Succession {
  /** While the room has no host: the seat that is being asked, if any, and until when that or the search lasts. */
  private vacancy: { readonly asking?: string; readonly untilMs: number } | undefined;
  /** The last host has asked that a page which is reloading be waited for until then. */
  private heldUntilMs = Number.NEGATIVE_INFINITY;
  /** The seats that have been asked since a host last began a checkpoint. */
  private readonly asked = new Set<string>();

  get isVacant(): boolean {
    return this.vacancy !== undefined;
  }

  begin(nowMs: number, holdMs = 0): void {
    this.heldUntilMs = Math.max(this.heldUntilMs, nowMs + holdMs);
    this.vacancy = { untilMs: Math.max(nowMs + SUCCESSOR_ANSWER_MS, this.heldUntilMs) };
  }

  end(): void {
    this.vacancy = undefined;
  }

  /** Not at the checkpoint's end, which a page that is going may never get to send. */
  onSaving(): void {
    this.asked.clear();
  }

  /** The seat has a new page, so one that was asked before it will never answer. */
  onReloaded(seat: string, nowMs: number): void {
    if (nowMs >= this.heldUntilMs) return;
    this.asked.delete(seat);
    if (this.vacancy?.asking === seat) this.vacancy = { asking: seat, untilMs: nowMs };
  }

  /** Whom to ask now, if anyone. `passed-over` if the last one asked has not answered, and `failed` if nobody is left. */
  next(willing: readonly Guest[], nowMs: number): Guest | 'passed-over' | 'failed' | undefined {
    if (!this.vacancy) return undefined;
    const isOverdue = nowMs >= this.vacancy.untilMs;
    if (this.vacancy.asking !== undefined) return isOverdue ? 'passed-over' : undefined;
    const guest = willing.find(({ seat }) => !this.asked.has(seat.digest));
    if (!guest) return isOverdue ? 'failed' : undefined;
    this.asked.add(guest.seat.digest);
    this.vacancy = { asking: guest.seat.digest, untilMs: nowMs + SUCCESSOR_ANSWER_MS };
    return guest;
  }
}
