/** Who `authenticate` found a player to be. */

const MAX_ACCOUNT_LENGTH = 256;
/** `auth` is in every checkpoint. */
export const MAX_AUTH_JSON = 4096;

export interface Identity {
  readonly account?: string;
  readonly auth?: unknown;
}

/** Undefined for a verdict that refuses. Throws if it is too large. */
export function identityOf(verdict: unknown): Identity | undefined {
  if (verdict === true) return {};
  const isObject = typeof verdict === 'object' && verdict !== null;
  const account = isObject ? (verdict as Identity).account : verdict;
  if (typeof account !== 'string' || account === '') return undefined;
  if (account.length > MAX_ACCOUNT_LENGTH)
    throw new RangeError(`authenticate gave a name of over ${MAX_ACCOUNT_LENGTH} characters.`);
  if (!isObject) return { account };

  // Rules get what a checkpoint would give them, so that a migration changes nothing.
  const json = JSON.stringify(verdict);
  if (json.length <= MAX_AUTH_JSON) return { account, auth: JSON.parse(json) };
  throw new RangeError(`authenticate gave an object of over ${MAX_AUTH_JSON} characters as JSON.`);
}
