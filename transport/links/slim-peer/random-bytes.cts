/** Stands in for `randombytes`. It names the channel and log lines, which are no secret. */
export = (): { toString(): string } => ({ toString: () => 'tautline' });
