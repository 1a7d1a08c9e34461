/**
 * A description is never passed on as it came. Its credentials are lifted out and set in a fixed
 * text, so no address that a client names can make the server send to it or look it up.
 */
import { LIMITS } from '../limits.js';
import type { UdpAddress } from '../links/link.js';

/** RFC 8445 section 5.1.2.1, for a host candidate of the highest preference. */
const HOST_PRIORITY = 2_130_706_431;

/** From a peer, for one attempt. Each makes us send a few packets to an address of its choosing. */
export const MAX_CANDIDATES = 32;

const KEPT_LINES = [
  /^a=ice-ufrag:[A-Za-z0-9+/]{4,256}$/m,
  /^a=ice-pwd:[A-Za-z0-9+/]{22,256}$/m,
  /^a=fingerprint:sha-256 [0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){31}$/m,
  /^a=setup:(?:actpass|active|passive)$/m,
  /^a=mid:[\w-]{1,32}$/m,
];

/** The same credentials with no address; undefined if any is missing. */
export function rebuildDescription(sdp: string): string | undefined {
  const kept = KEPT_LINES.map((pattern) => pattern.exec(sdp)?.[0]);
  if (kept.includes(undefined)) return undefined;
  return [
    'v=0',
    'o=- 0 0 IN IP4 0.0.0.0',
    's=-',
    't=0 0',
    `a=group:BUNDLE ${kept.at(-1)?.slice('a=mid:'.length)}`,
    'm=application 9 UDP/DTLS/SCTP webrtc-datachannel',
    'c=IN IP4 0.0.0.0',
    ...kept,
    'a=ice-options:trickle',
    'a=sctp-port:5000',
    `a=max-message-size:${LIMITS.frameBytes}`,
    '',
  ].join('\r\n');
}

/** To follow a rebuilt description. The first is the most preferred. */
export function candidateLines(candidates: readonly UdpAddress[]): string {
  const line = ({ address, port }: UdpAddress, index: number): string =>
    `a=candidate:${index + 1} 1 UDP ${HOST_PRIORITY - 256 * index} ${address} ${port} typ host\r\n`;
  return candidates.map(line).join('');
}
