import type { RequestListener } from 'node:http';
import type { Connection } from './connection.js';
import { type AcceptOptions, Acceptor } from './handshake/acceptor.js';
import { type ConnectOptions, connectWith } from './handshake/connect.js';
import { newToken } from './handshake/token.js';
import { nodePlatform } from './links/node-platform.js';
import { type Listener, type NetworkOptions, openPorts } from './listener/ports.js';

export * from './index.js';
export type { Listener, NetworkOptions } from './listener/ports.js';

export interface ListenOptions extends NetworkOptions, AcceptOptions {
  /** Answers plain HTTP requests. Default: 404. */
  readonly onRequest?: RequestListener;
}

export async function listen(options: ListenOptions): Promise<Listener> {
  return openPorts(options, new Acceptor(newToken, options), options.onRequest);
}

/** Connects to a server made by `listen`. Rejects with a `ConnectionError`. */
export function connect(options: ConnectOptions): Promise<Connection> {
  return connectWith(nodePlatform, options);
}
