/** An acceptor behind two ports, on the real clock. */
import type { RequestListener } from 'node:http';
import { type AcceptOptions, Acceptor } from '../handshake/acceptor.js';
import { newToken } from '../handshake/token.js';
import { type Scheduler, Upkeep } from '../upkeep.js';
import { type Listener, type NetworkOptions, openPorts, type Service } from './ports.js';

export interface ListenOptions extends NetworkOptions, AcceptOptions {
  /** Answers plain HTTP requests. Default: 404. */
  readonly onRequest?: RequestListener;
}

const TIMEOUTS: Scheduler<NodeJS.Timeout> = {
  // A timer can fire up to a millisecond early.
  doAt: (dueMs, job) =>
    setTimeout(
      () => job(Math.max(dueMs, performance.now())),
      Math.max(1, Math.ceil(dueMs - performance.now())),
    ),
  cancel: clearTimeout,
};

export async function listen(options: ListenOptions): Promise<Listener> {
  const acceptor = new Acceptor(newToken, options);
  const upkeep = new Upkeep(TIMEOUTS, {
    get dueMs() {
      return acceptor.isIdle ? Number.POSITIVE_INFINITY : 0;
    },
    update: (nowMs) => acceptor.update(nowMs),
  });
  const service: Service = {
    get isIdle() {
      return acceptor.isIdle;
    },
    accept(socket, visitor, nowMs) {
      acceptor.accept(socket, visitor, nowMs);
      upkeep.reschedule();
    },
    close: (nowMs) => acceptor.close(nowMs),
    abort: () => acceptor.abort(),
  };
  const listener = await openPorts(options, service, options.onRequest);
  return { ...listener, close: () => listener.close().finally(() => upkeep.stop()) };
}
