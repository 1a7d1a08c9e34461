const NO_WORDS = new Int32Array(0);

/** A set of small whole numbers, one bit for each. */
export class BitSet {
  words: Int32Array = NO_WORDS;

  has(bit: number): boolean {
    const word = bit >> 5;
    return word < this.words.length && ((this.words[word] as number) & (1 << bit)) !== 0;
  }

  add(bit: number): void {
    const word = bit >> 5;
    if (word >= this.words.length) {
      const grown = new Int32Array(2 * word + 1);
      grown.set(this.words);
      this.words = grown;
    }
    this.words[word] = (this.words[word] as number) | (1 << bit);
  }

  delete(bit: number): void {
    if (this.has(bit)) this.words[bit >> 5] = (this.words[bit >> 5] as number) ^ (1 << bit);
  }

  /** The lowest member from `from` on that is not in `except`, or -1. */
  next(from: number, except?: BitSet): number {
    const { words } = this;
    const others = except ? except.words : NO_WORDS;
    for (let word = from >> 5, kept = -1 << from; word < words.length; word++, kept = -1) {
      const bits =
        (words[word] as number) & kept & ~(word < others.length ? (others[word] as number) : 0);
      if (bits !== 0) return 32 * word + 31 - Math.clz32(bits & -bits);
    }
    return -1;
  }
}
