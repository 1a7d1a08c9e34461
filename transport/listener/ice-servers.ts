/** The STUN and TURN servers that a server tells its clients of. By default there are none. */
import { createHmac, randomUUID } from 'node:crypto';
import { type IceUrl, parseIceUrl } from '../links/ice-url.js';
import type { IceServer } from '../links/link.js';

const CREDENTIAL_SECONDS = 3600;
/** All of them, with their credentials, must fit one signal. */
const MAX_SERVERS = 32;
const FORMS = {
  stun: 'stun:example.com:3478, with no query',
  turn: 'turn:example.com:3478, with no query but ?transport=udp or ?transport=tcp',
};
/** The Fetch standard's "bad ports" but for 53. Firefox throws at a server on one of them. */
const BLOCKED_PORTS = [
  1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 69, 77, 79, 87, 95, 101, 102, 103,
  104, 109, 110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512,
  513, 514, 515, 526, 530, 531, 532, 540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995,
  1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669,
  6679, 6697, 10080,
];

export interface IceOptions {
  /** Such as `stun:stun.example.com:3478`. */
  readonly stun?: readonly string[];
  /** Such as `turn:turn.example.com:3478?transport=tcp`. */
  readonly turn?: readonly string[];
  /** coturn's `static-auth-secret`. Clients get credentials made from it, never the secret. */
  readonly turnSecret?: string;
}

/** Returns a way to make one client's list, with credentials that last an hour from then. */
export function iceServersFrom({
  stun = [],
  turn = [],
  turnSecret = '',
}: IceOptions): () => IceServer[] {
  const count = stun.length + turn.length;
  if (count > MAX_SERVERS)
    throw new RangeError(`stun and turn name ${count} servers. Give at most ${MAX_SERVERS}.`);
  const stunServers = stun.map((url) => {
    const { isSecure, host, port } = checked(url, 'stun');
    // Firefox throws at `stuns:`. Chromium takes it to mean just this.
    return { urls: isSecure ? `stun:${host}:${port}` : url };
  });
  for (const url of turn) checked(url, 'turn');
  if (turn.length > 0 && !turnSecret)
    throw new TypeError("A TURN server needs turnSecret, coturn's static-auth-secret.");
  return () => {
    // coturn counts its quota by what follows the colon.
    const username = `${Math.floor(Date.now() / 1000) + CREDENTIAL_SECONDS}:${randomUUID()}`;
    const signed = (urls: string): IceServer => ({
      urls,
      username,
      credential: createHmac('sha1', turnSecret).update(username).digest('base64'),
    });
    return [...stunServers, ...turn.map(signed)];
  };
}

/** One address that a browser refuses would cost it every DataChannel. */
function checked(url: string, type: IceUrl['type']): IceUrl {
  const parsed = parseIceUrl(url);
  if (parsed?.type !== type)
    throw new TypeError(`${JSON.stringify(url)} in ${type} is not like ${FORMS[type]}.`);
  if (BLOCKED_PORTS.includes(parsed.port))
    throw new RangeError(`"${url}" in ${type} has a port that Firefox blocks. Use another.`);
  return parsed;
}
