/**
 * What a player of a hosted room claims their seat with. Hosts and checkpoints get only its digest,
 * so no host, present or former, can claim another's seat.
 */
import { createHash } from 'node:crypto';
import { newToken } from '../../../transport/handshake/token.js';

export class SeatSecret {
  readonly digest: string;

  /** `generation` is that of the last host that its player was with. */
  constructor(
    private readonly secret: string = newToken(),
    readonly generation = 0,
  ) {
    this.digest = createHash('sha256').update(secret).digest('base64url').slice(0, 22);
  }

  /** Undefined for what is not a hosted room's seat. */
  static parse(claim: string | undefined): SeatSecret | undefined {
    const [, generation, secret] = /^(\d{1,3})\.(.{24})$/.exec(claim ?? '') ?? [];
    return secret === undefined ? undefined : new SeatSecret(secret, Number(generation));
  }

  /** What its player is given as `seat`. */
  claimAt(generation: number): string {
    return `${generation}.${this.secret}`;
  }
}
