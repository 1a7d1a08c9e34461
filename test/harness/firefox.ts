/** A Firefox with its ordinary settings, driven over WebDriver BiDi. Playwright drives only its own build. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { WebSocket } from 'ws';
import { scratchFolder } from './browser.js';

export async function launchFirefox() {
  const profile = scratchFolder();
  writeFileSync(join(profile, 'user.js'), 'user_pref("remote.prefs.recommended", false);');
  const child = spawn(
    'firefox-esr',
    ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port=0'],
    { env: { ...process.env, HOME: profile }, detached: true, stdio: ['ignore', 'ignore', 'pipe'] },
  );
  const exited = once(child, 'exit');
  let output = '';
  child.stderr.on('data', (text) => {
    output += text;
  });
  const close = () => {
    process.kill(-child.pid, 'SIGKILL');
    return exited;
  };

  try {
    const [, address] = await vi.waitUntil(() => /listening on (ws:\S+)\n/.exec(output), 60_000);
    const call = await connect(`${address}/session`);
    await call('session.new', { capabilities: {} });
    return { close, open: (url) => openWindow(call, url) };
  } catch (error) {
    await close();
    throw error;
  }
}

async function connect(url) {
  const socket = new WebSocket(url).on('error', () => {});
  await once(socket, 'open');
  socket.on('message', (text) => {
    const answer = JSON.parse(text);
    socket.emit(`answer ${answer.id}`, answer);
  });
  let calls = 0;
  return async (method, params) => {
    socket.send(JSON.stringify({ id: ++calls, method, params }));
    const [{ error, message, result }] = await once(socket, `answer ${calls}`);
    if (error) throw new Error(`${method}: ${message}`);
    return result;
  };
}

/** A window, as a tab would hide the one before it. */
async function openWindow(call, url) {
  const { context } = await call('browsingContext.create', { type: 'window' });
  await call('browsingContext.navigate', { context, url, wait: 'complete' });
  return {
    async evaluate(expression) {
      const { result, exceptionDetails } = await call('script.evaluate', {
        expression: `Promise.resolve(${expression}).then((value) => JSON.stringify(value ?? null))`,
        target: { context },
        awaitPromise: true,
      });
      if (exceptionDetails) throw new Error(exceptionDetails.text);
      return JSON.parse(result.value);
    },
    close: () => call('browsingContext.close', { context }),
  };
}
