/** What a relay knows of a hosted room's seats, by their tokens. */
import type { JoinRequest } from '../protocol/join.js';

const MAX_REMEMBERED = 1000;

type Guest = Pick<JoinRequest, 'account' | 'canHost'>;

export class GuestSeats {
  /** Those whose players the host says are in the room. No other may be shown the checkpoint. */
  seated: readonly string[] = [];
  private reclaimable: readonly string[] = [];
  /** With those that have lately been left, oldest first. Only what the relay has seen for itself is in it. */
  private readonly known = new Map<string, Guest>();

  get hasStandby(): boolean {
    return this.seated.some((token) => this.known.get(token)?.canHost);
  }

  get reclaimableBy(): string[] {
    return this.reclaimable.flatMap((token) => this.known.get(token)?.account ?? []);
  }

  knows(token: string): boolean {
    return this.known.has(token);
  }

  report(seated: readonly string[], reclaimable: readonly string[]): void {
    this.seated = seated;
    this.reclaimable = reclaimable;
    for (const token of seated) this.remember(token, {});
  }

  remember(token: string, { account, canHost }: Guest): void {
    const before = this.known.get(token);
    this.known.delete(token);
    this.known.set(token, {
      account: account ?? before?.account,
      canHost: canHost ?? before?.canHost,
    });
    const [oldest = ''] = this.known.keys();
    if (this.known.size > MAX_REMEMBERED) this.known.delete(oldest);
  }
}
