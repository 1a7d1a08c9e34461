/** What `tautline/client` offers everywhere. `browser.ts` and `node.ts` add `join`. */
export type { Interceptor } from '../../transport/connection.js';
export {
  ConnectionError,
  type ConnectionErrorCode,
  QueueFullError,
} from '../../transport/errors.js';
export type { RoomListing, RoomSettings } from '../../transport/handshake/signals.js';
export type { Fallback } from '../../transport/stats.js';
export type { Cause } from '../replication/snapshot-header.js';
export type { Client, ClientEvents, ClientStats, Frame } from './client.js';
export type { JoinOptions } from './join.js';
export type { ListOptions } from './list-rooms.js';
export type { Correction } from './prediction.js';
