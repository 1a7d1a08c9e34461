/** Child processes whose functions the suite calls. Each ends when its channel does, so none outlives the suite. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';

const ANSWER_WITHIN_MS = 30_000;

/** One clock for all processes, since network namespaces share the kernel's. */
export const sharedNowMs = () => Number(process.hrtime.bigint()) / 1e6;

/** In the child's own file. */
export function offer(functions) {
  const delay = monitorEventLoopDelay({ resolution: 5 });
  delay.enable();
  const all = {
    ...functions,
    /** The longest that this process went without running, since it was last asked. */
    longestPauseMs() {
      const ms = delay.max / 1e6;
      delay.reset();
      return ms;
    },
  };
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ name, args }) => process.send({ value: await all[name](args) }));
  process.send({});
}

/** `enter` is a command prefix. Calls are made one at a time. */
export function startProcess(file, enter = []) {
  // Colyseus needs a global WebSocket, which Node 20 keeps behind a flag.
  const flags = globalThis.WebSocket ? [] : ['--experimental-websocket', '--no-warnings'];
  const path = fileURLToPath(new URL(file, import.meta.url));
  const [command, ...argv] = [...enter, process.execPath, ...process.execArgv, ...flags, path];
  // What a library prints must not get among the tables.
  const child = spawn(command, argv, { stdio: ['ignore', 2, 2, 'ipc'] });
  const exited = once(child, 'exit');
  const answer = () =>
    Promise.race([
      once(child, 'message', { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) }),
      exited.then(([code, signal]) => {
        throw new Error(`${file} ended early (${signal ?? code}).`);
      }),
    ]);
  return {
    ready: answer(),
    async call(name, args) {
      child.send({ name, args });
      const [{ value }] = await answer();
      return value;
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
