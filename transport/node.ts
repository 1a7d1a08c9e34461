import type { Connection } from './connection.js';
import { type ConnectOptions, connectWith } from './handshake/connect.js';
import { nodePlatform } from './links/node-platform.js';

export * from './index.js';
export { type ListenOptions, listen } from './listener/listen.js';
export type { Listener, NetworkOptions } from './listener/ports.js';

/** Connects to a server made by `listen`. Rejects with a `ConnectionError`. */
export function connect(options: ConnectOptions): Promise<Connection> {
  return connectWith(nodePlatform, options);
}
