/**
 * Whether an owner that has lost the store still has its players. A successor needs most of the
 * voters that the store names, so whoever has half of them knows that there is none.
 */
import type { Voter } from './leased-room.js';
import { VOTER_HEARD_MS } from './timing.js';

const tokensOf = (voters: readonly Voter[]): string => voters.map(({ token }) => token).join(' ');

export class Quorum {
  private stored: readonly Voter[] = [];
  /** Has been sent, so the store may have it instead. No other is sent until that is known. */
  private sent: { readonly voters: readonly Voter[]; readonly version: number } | undefined;

  /** The voters for the write with this version. */
  nameFor(version: number, voters: readonly Voter[]): string {
    if (!this.sent && tokensOf(voters) !== tokensOf(this.stored)) this.sent = { voters, version };
    return tokensOf(this.sent?.voters ?? this.stored);
  }

  onWritten(version: number): void {
    if (!this.sent || version < this.sent.version) return;
    this.stored = this.sent.voters;
    this.sent = undefined;
  }

  /** Never with no voters, as any process may then take the room. */
  holds(nowMs: number): boolean {
    const hasHalfOf = (voters: readonly Voter[]): boolean => {
      const present = voters.filter((voter) => voter.isAccountedFor(nowMs - VOTER_HEARD_MS));
      return voters.length > 0 && 2 * present.length >= voters.length;
    };
    return hasHalfOf(this.stored) && (!this.sent || hasHalfOf(this.sent.voters));
  }
}

export function isMajority(voters: string, present: { has(token: string): boolean }): boolean {
  const tokens = voters.split(' ');
  return 2 * tokens.filter((token) => present.has(token)).length > tokens.length;
}
