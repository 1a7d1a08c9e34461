/** What this machine has. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

export const root = fileURLToPath(new URL('../..', import.meta.url));

// Debian leaves these off an ordinary user's PATH, and `nft` lives there.
if (process.platform === 'linux') process.env.PATH += ':/usr/sbin:/sbin';

export function onPath(program) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

export function chromiumPath() {
  return (
    onPath('chromium') ?? onPath('chromium-browser') ?? [chromium.executablePath()].find(existsSync)
  );
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
