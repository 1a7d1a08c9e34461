import type { Connection } from './connection.js';
import { type ConnectOptions, connectWith } from './handshake/connect.js';
import { browserPlatform } from './links/browser-platform.js';

export * from './index.js';

/** Connects to a server made by `listen`. Rejects with a `ConnectionError`. */
export function connect(options: ConnectOptions): Promise<Connection> {
  return connectWith(browserPlatform, options);
}
