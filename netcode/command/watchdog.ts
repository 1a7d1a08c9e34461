/** A thread that names the room whose rule has hung the main one, so that its next owner knows. */
import { promiseHooks } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { DEFAULT_LEASE_MS } from '../cluster/timing.js';
import { CODE_BYTES, HEARTBEAT_MS, type WatchdogSetup } from './watchdog-memory.js';
import { workerIndex } from './workers.js';

const ROOM = Symbol('room');

type MarkedPromise = Promise<unknown> & { [ROOM]?: string };

export interface WatchdogOptions {
  readonly redis?: string;
  readonly logLevel: string;
  readonly leaseMs?: number;
}

/** Returns what to call, with its code, before a room's rules run. */
export function startWatchdog({
  redis,
  logLevel,
  leaseMs = DEFAULT_LEASE_MS,
}: WatchdogOptions): (code: string) => void {
  // The blame must be in the store before anyone can take the room over.
  const setup = { redis, logLevel, hangMs: leaseMs / 4, isWorker: workerIndex !== undefined };
  const heartbeats = new Int32Array(new SharedArrayBuffer(4));
  const running = Buffer.from(new SharedArrayBuffer(CODE_BYTES));
  const workerData: WatchdogSetup = { ...setup, heartbeats, running };
  new Worker(new URL('./watchdog-thread.js', import.meta.url), {
    workerData,
    execArgv: [],
  }).unref();
  setInterval(() => Atomics.add(heartbeats, 0, 1), HEARTBEAT_MS).unref();

  let marked = '';
  const mark = (code: string): void => {
    if (code !== marked) running.write(`${code}\0`, 'latin1');
    marked = code;
  };
  // What follows an `await` in a rule is still that room's.
  promiseHooks.createHook({
    init(promise: MarkedPromise) {
      if (marked !== '') promise[ROOM] = marked;
    },
    before: (promise: MarkedPromise) => mark(promise[ROOM] ?? ''),
    after: () => mark(''),
  });
  return (code) => {
    if (marked === '') queueMicrotask(() => mark(''));
    mark(code);
  };
}
