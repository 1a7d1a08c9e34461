import { type ConnectOptions, connectWith } from './connect.js';
import type { Connection } from './connection.js';
import { ConnectionError } from './errors.js';
import { browserPlatform } from './links/browser-platform.js';

export * from './index.js';

/** Connects to a server made by `listen`. Rejects with a `ConnectionError`. */
export async function connect(options: ConnectOptions): Promise<Connection> {
  const connection = await connectWith(browserPlatform, options);
  // A page that has gone cannot resume, so the server should not wait out the grace for it.
  const leave = (): void => connection.abort(new ConnectionError('closed', 'The page was left.'));
  addEventListener('pagehide', leave);
  connection.whenClosed(() => removeEventListener('pagehide', leave));
  return connection;
}
