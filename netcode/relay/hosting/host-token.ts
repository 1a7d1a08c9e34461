/**
 * A hosted room's code and its hosts' tokens, which a relay can check with no memory of them. They
 * are links of one hash chain: a host's link hashes to the last host's, and the first's to the code.
 * So each host can prove its code, and none can work out a successor's token.
 */
import { createHash, pbkdf2Sync } from 'node:crypto';
import { newToken } from '../../../transport/handshake/token.js';
import { codeOf } from '../directory.js';

/** Later hosts share the last link, as do those that follow a relay's loss of the chain. */
const LINKS = 128;
/** A code has only 39 bits, so each try at a chain that leads to it is made to cost. */
const CODE_ITERATIONS = 2048;

function hashed(link: string, times: number): string {
  let result = link;
  for (let done = 0; done < times; done++)
    result = createHash('sha256').update(result).digest('base64url');
  return result;
}

export class HostToken {
  /** What its host is given. The last part tells hosts with the same link apart. */
  readonly text: string;

  /** `generation` counts the links before this one. `seed` is the chain's last. */
  private constructor(
    readonly generation: number,
    private readonly link: string,
    private readonly seed?: string,
    unique = newToken(),
  ) {
    this.text = `${generation}.${link}.${unique}`;
  }

  static first(): HostToken {
    const seed = newToken();
    return new HostToken(0, hashed(seed, LINKS - 1), seed);
  }

  static parse(text: string): HostToken | undefined {
    const [, generation, link, unique] = /^(0|[1-9]\d*)\.([^.]+)\.([^.]+)$/.exec(text) ?? [];
    const isValid = link !== undefined && Number(generation) < LINKS;
    return isValid ? new HostToken(Number(generation), link, undefined, unique) : undefined;
  }

  /** The same for all of a room's tokens. */
  get root(): string {
    return hashed(this.link, this.generation + 1);
  }

  /** Takes about a millisecond. */
  deriveCode(): string {
    return codeOf(pbkdf2Sync(this.root, 'tautline room code', CODE_ITERATIONS, 8, 'sha256'));
  }

  next(): HostToken {
    const { seed, generation, link } = this;
    if (seed === undefined || generation === LINKS - 1) return new HostToken(generation, link);
    return new HostToken(generation + 1, hashed(seed, LINKS - 2 - generation), seed);
  }
}
