/** The STUN and TURN servers that a server tells its clients of. By default there are none. */
import { createHmac } from 'node:crypto';
import type { IceServer } from './link.js';

const CREDENTIAL_SECONDS = 3600;

export interface IceOptions {
  /** Such as `stun:stun.example.com:3478`. */
  readonly stun?: readonly string[];
  /** Such as `turn:turn.example.com:3478?transport=tcp`. */
  readonly turn?: readonly string[];
  /** coturn's `static-auth-secret`. Clients get credentials made from it, never the secret. */
  readonly turnSecret?: string;
}

/** Returns a way to make the list, with credentials that last an hour from then. */
export function iceServersFrom({
  stun = [],
  turn = [],
  turnSecret = '',
}: IceOptions): () => IceServer[] {
  for (const [scheme, urls] of Object.entries({ stun, turn })) {
    const wrong = urls.find((url) => !new RegExp(`^${scheme}s?:[^/@\\s]{1,200}$`).test(url));
    if (wrong !== undefined)
      throw new TypeError(`"${wrong}" is not like ${scheme}:example.com:3478.`);
  }
  if (turn.length > 0 && !turnSecret)
    throw new TypeError("A TURN server needs turnSecret, coturn's static-auth-secret.");
  return () => {
    const username = `${Math.floor(Date.now() / 1000) + CREDENTIAL_SECONDS}:tautline`;
    const signed = (urls: string): IceServer => ({
      urls,
      username,
      credential: createHmac('sha1', turnSecret).update(username).digest('base64'),
    });
    return [...stun.map((urls) => ({ urls })), ...turn.map(signed)];
  };
}
