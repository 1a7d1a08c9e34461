import { type ConnectOptions, connectWith } from './connect.js';
import type { Connection } from './connection.js';
import { nodePlatform } from './links/node-platform.js';

export * from './index.js';
export { type Listener, type ListenOptions, listen, type NetworkOptions } from './listen.js';

/** Connects to a server made by `listen`. Rejects with a `ConnectionError`. */
export function connect(options: ConnectOptions): Promise<Connection> {
  return connectWith(nodePlatform, options);
}
