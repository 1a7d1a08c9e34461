/** What `tautline/transport` offers everywhere. `browser.ts` and `node.ts` add the real links. */
export { BitReader, BitWriter } from './bits.js';
export {
  Connection,
  type ConnectionOptions,
  type ConnectionState,
  type Interceptor,
} from './connection.js';
export {
  ConnectionError,
  type ConnectionErrorCode,
  type ConnectionErrorCodes,
  MalformedError,
  QueueFullError,
} from './errors.js';
export type { Handshake } from './handshake/accepted-clients.js';
export { type AcceptOptions, Acceptor } from './handshake/acceptor.js';
export type { ConnectOptions } from './handshake/connect.js';
export { Dialer, type DialListener, type DialOptions } from './handshake/dialer.js';
export type { Details } from './handshake/signals.js';
export { LIMITS } from './limits.js';
export type { Channel, ChannelSetup, Link, LinkKind, Platform, Socket } from './links/link.js';
export {
  type Conditions,
  type Flight,
  SimulatedLink,
  type SimulatedLinkOptions,
} from './links/simulated.js';
export { parseTrace } from './links/trace.js';
export type { ConnectionStats, Fallback } from './stats.js';
