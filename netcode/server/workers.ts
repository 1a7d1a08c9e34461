/** `--workers`: this process starts the others, starts them again, and without Redis holds their store. */
import { type ChildProcess, fork } from 'node:child_process';
import { messageOf } from '../../transport/errors.js';
import { MemoryStore } from '../cluster/memory-store.js';
import type { Store } from '../cluster/store.js';
import type { Log } from '../relay/log.js';

const RESTART_MS = 500;
const CALLS = [
  'beat',
  'put',
  'get',
  'list',
  'findSeat',
  'share',
  'claim',
  'save',
  'load',
  'leave',
] as const;

interface Call {
  readonly id: number;
  readonly name: (typeof CALLS)[number];
  readonly args: unknown[];
}

interface Answer {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: string;
}

/** Undefined unless this process is a worker. */
export const workerIndex: number | undefined =
  process.send && process.env.TAUTLINE_WORKER ? Number(process.env.TAUTLINE_WORKER) : undefined;

/** Runs this same command `count` times. One that fails before all are listening stops the rest. */
export function superviseWorkers(count: number, log: Log): void {
  const store = new MemoryStore(() => performance.now());
  const workers = new Set<ChildProcess>();
  const listening = new Set<number>();
  let isStopping = false;
  const tell = (worker: ChildProcess, message: Answer | 'stop'): unknown =>
    worker.send(message, () => {});

  const stop = (): void => {
    isStopping = true;
    store.close();
    for (const worker of workers) tell(worker, 'stop');
    if (workers.size === 0) process.exit();
  };

  const start = (index: number): void => {
    if (isStopping) return;
    const env = { ...process.env, TAUTLINE_WORKER: String(index) };
    const worker = fork(process.argv[1] as string, process.argv.slice(2), {
      env,
      serialization: 'advanced',
    });
    workers.add(worker);
    worker.on('message', (message: Call | 'listening') => {
      if (message === 'listening') {
        listening.add(index);
        if (isStopping) tell(worker, 'stop');
        return;
      }
      const { id, name, args } = message;
      (Reflect.apply(store[name], store, args) as Promise<unknown>).then(
        (value) => tell(worker, { id, value }),
        (error: unknown) => tell(worker, { id, error: messageOf(error) }),
      );
    });
    worker.on('exit', (code, signal) => {
      workers.delete(worker);
      // A game's own timers must not keep this process alive either.
      if (isStopping && workers.size === 0) process.exit();
      if (isStopping) return;
      if (listening.has(index)) {
        log.warn({ worker: index, code, signal }, 'A worker has ended, and is started again.');
        setTimeout(start, RESTART_MS, index);
      } else {
        process.exitCode = 1;
        stop();
      }
    });
  };

  for (let index = 0; index < count; index++) start(index);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop);
}

/** In a worker: says that it is up, and calls `stop` when it is told to or is left alone. */
export function reportToSupervisor(stop: () => void): void {
  process.on('message', (message) => message === 'stop' && stop());
  process.once('disconnect', stop);
  process.send?.('listening');
}

/** In a worker: the store that its supervisor holds. */
export function supervisorsStore(): Store {
  const waiting = new Map<number, (answer: Answer) => void>();
  let lastId = 0;
  process.on('message', (answer: Answer) => waiting.get(answer.id)?.(answer));
  process.once('disconnect', () => {
    for (const [id, settle] of waiting) settle({ id, error: 'The supervisor has gone.' });
  });
  const call = (name: Call['name'], args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const id = ++lastId;
      const settle = ({ value, error }: Answer): void => {
        waiting.delete(id);
        if (error === undefined) resolve(value);
        else reject(new Error(error));
      };
      waiting.set(id, settle);
      process.send?.(
        { id, name, args },
        (error: Error | null) => error && settle({ id, error: error.message }),
      );
    });
  const calls = Object.fromEntries(
    CALLS.map((name) => [name, (...args: unknown[]) => call(name, args)]),
  );
  return { ...calls, isDurable: false, close() {} } as unknown as Store;
}
