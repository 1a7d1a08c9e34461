/** Runs a dialer on the real clock. */
import type { Connection } from './connection.js';
import { ConnectionError } from './errors.js';
import { Dialer, type DialListener, type DialOptions } from './handshake/dialer.js';
import type { Platform } from './links/link.js';

export const UPDATE_INTERVAL_MS = 20;

export interface ConnectOptions extends DialOptions {
  /** Runs before the first packet is read, so that callbacks set here miss nothing. */
  readonly onConnection?: DialListener['onConnect'];
}

export function connectWith(platform: Platform, options: ConnectOptions): Promise<Connection> {
  return new Promise((resolve, reject) => {
    const dialer = new Dialer(
      platform,
      { ...options, url: socketUrl(options.url) },
      {
        onConnect(connection, welcome, nowMs) {
          abortOnLeaving(platform, connection);
          // A timer can fire up to a millisecond early.
          connection.onWakeWanted = (atMs) =>
            setTimeout(
              () => connection.update(Math.max(atMs, performance.now())),
              Math.round(atMs - performance.now()),
            );
          connection.whenClosed(() => clearInterval(timer));
          try {
            options.onConnection?.(connection, welcome, nowMs);
            resolve(connection);
          } catch (error) {
            connection.abort(new ConnectionError('failed', 'onConnection threw.'));
            reject(error);
          }
        },
        onFail(error) {
          clearInterval(timer);
          reject(error);
        },
      },
    );
    const timer = setInterval(() => dialer.update(performance.now()), UPDATE_INTERVAL_MS);
    dialer.update(performance.now());
  });
}

/** A page that has gone cannot resume, so the other end should not wait out the grace for it. */
export function abortOnLeaving(platform: Platform, connection: Connection): void {
  const stop = platform.whenLeaving?.(() =>
    connection.abort(new ConnectionError('closed', 'The page was left.')),
  );
  if (stop) connection.whenClosed(stop);
}

export function socketUrl(url: string): string {
  if (!/^(http|ws)s?:\/\/./i.test(url)) {
    const example = 'http://localhost:4000';
    throw new TypeError(`${JSON.stringify(url)} is not a server's address, such as "${example}".`);
  }
  // A page may pass its own `location.href`, and a WebSocket refuses a fragment.
  return url.replace(/^http/i, 'ws').replace(/#.*/, '');
}
