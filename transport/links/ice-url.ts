/** Reads a STUN or TURN server's address (RFC 7064, RFC 7065), as strictly as any browser does. */

const ICE_URL =
  /^(?<scheme>(?:stun|turn)s?):(?<host>\[[\da-fA-F:.]+\]|[\p{L}\p{N}_.~-]{1,200})(?::(?<port>\d{1,5}))?(?:\?transport=(?<transport>udp|tcp))?$/u;
const DEFAULT_PORT = 3478;
const DEFAULT_TLS_PORT = 5349;

export interface IceUrl {
  readonly type: 'stun' | 'turn';
  readonly isSecure: boolean;
  /** An IPv6 address has its brackets. */
  readonly host: string;
  readonly port: number;
  readonly transport: string | undefined;
}

/** Undefined if it is malformed. */
export function parseIceUrl(url: string): IceUrl | undefined {
  const { scheme, host, port: digits, transport } = ICE_URL.exec(url)?.groups ?? {};
  if (!scheme || !host || !URL.canParse(`http://${host}`)) return undefined;
  const type = scheme.startsWith('stun') ? 'stun' : 'turn';
  const isSecure = scheme !== type;
  const port = Number(digits ?? (isSecure ? DEFAULT_TLS_PORT : DEFAULT_PORT));
  if (port < 1 || port > 65_535 || (type === 'stun' && transport)) return undefined;
  return { type, isSecure, host, port, transport };
}
