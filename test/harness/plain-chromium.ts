/** A Chromium that hides and throttles its tabs. Under Playwright, every page believes that it is in front. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { vi } from 'vitest';
import { WebSocket } from 'ws';
import { scratchFolder } from './browser.js';
import { chromiumPath } from './machine.js';

export const CHROMIUM_FLAGS = [
  ...'--headless --disable-gpu --disable-quic --no-first-run --remote-debugging-port=0'.split(' '),
  ...'--disable-background-networking --disable-component-update --disable-sync'.split(' '),
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

export function launchPlainChromium(flags) {
  const profile = scratchFolder();
  const child = spawn(
    chromiumPath(),
    [...CHROMIUM_FLAGS, ...flags, `--user-data-dir=${profile}`, 'about:blank'],
    { env: { ...process.env, HOME: profile }, detached: true, stdio: ['ignore', 'ignore', 'pipe'] },
  );
  const exited = once(child, 'exit');
  let output = '';
  child.stderr.on('data', (text) => {
    output += text;
  });
  return {
    /** It comes to the front, which hides the last. Await one `evaluate` before the next. */
    async newTab(url) {
      const [, address] = await vi.waitUntil(() => /ws:\/\/(\S+)\/devtools/.exec(output), 30_000);
      const query = encodeURIComponent(url);
      const tab = await fetch(`http://${address}/json/new?${query}`, { method: 'PUT' });
      const socket = new WebSocket((await tab.json()).webSocketDebuggerUrl);
      await once(socket, 'open');
      return { evaluate: (expression) => evaluate(socket, expression) };
    },
    close() {
      process.kill(-child.pid, 'SIGKILL');
      return exited;
    },
  };
}

async function evaluate(socket, expression) {
  const params = { expression, returnByValue: true };
  socket.send(JSON.stringify({ id: 1, method: 'Runtime.evaluate', params }));
  const { result } = JSON.parse((await once(socket, 'message'))[0]);
  if (result?.exceptionDetails) throw new Error(result.result.description);
  return result?.result.value;
}
