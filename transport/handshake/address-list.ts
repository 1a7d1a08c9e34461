/** Which address to dial: the one given, one that a server has named, or another of its processes. */

const MAX_REDIRECTS = 5;
const MAX_ADDRESSES = 16;
export const IN_CIRCLES = "its processes send us round in circles, so one's public URL is wrong";

export class AddressList {
  /** The one that was dialed last. */
  current: string;
  #all: readonly string[];
  #named: string | undefined;
  #redirects = 0;
  readonly #given: string;

  constructor(given: string) {
    this.current = this.#given = given;
    this.#all = [given];
  }

  /** Of the wait between dials, after an address that refuses: so all are tried in one such wait. */
  get skippedShare(): number {
    return 1 - 1 / this.#all.length;
  }

  /** Each in turn, as any process knows where a client belongs. */
  next(): string {
    const all = this.#all;
    const named = this.#named;
    if (named === undefined) this.#redirects = 0;
    this.#named = undefined;
    this.current = named ?? (all[0] as string);
    if (named === undefined) this.#all = [...all.slice(1), this.current];
    return this.current;
  }

  /** False if it is being sent round in circles. Without a `url`, it is the same address again. */
  redirect(url: string = this.current): boolean {
    if (++this.#redirects > MAX_REDIRECTS) return false;
    this.#named = this.#resolve(url);
    // It may not be ready for us yet, and be all that is left after a deploy.
    this.#all = [...new Set([...this.#all, this.#named])].slice(-MAX_ADDRESSES);
    return true;
  }

  /** From the process that has let us in. Its own address comes last: when that is dialed again, it may well have died. */
  learn(others: readonly string[] = []): void {
    const rest = new Set([...others.map((url) => this.#resolve(url)), this.#given]);
    rest.delete(this.current);
    this.#all = [...rest, this.current];
    this.#redirects = 0;
  }

  /** Workers on one machine need not know the name by which it is reached. */
  #resolve(url: string): string {
    return url.includes('{host}') ? url.replace('{host}', new URL(this.#given).hostname) : url;
  }
}
