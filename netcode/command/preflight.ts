/** Finds what would stop the workers before they start, as each of them would print the same error. */
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { bindTcp } from '../../transport/listener/binding.js';
import { MemoryStore } from '../cluster/store/memory-store.js';
import { CONSOLE } from '../relay/log.js';
import type { Relay, RelayOptions } from '../server/relay.js';

export async function checkWorkers(
  start: (options: RelayOptions) => Promise<Relay>,
  options: RelayOptions,
  ofEach: readonly Partial<RelayOptions>[],
): Promise<void> {
  // On a port that no client knows and with a store of its own, it meets no player and no room.
  const trial = await start({
    ...options,
    port: 0,
    udpPort: undefined,
    metricsPort: undefined,
    store: new MemoryStore(() => performance.now()),
    log: CONSOLE,
  });
  await trial.close();
  await checkPorts(ofEach.map((own) => ({ ...options, ...own })));
  if (options.redis !== undefined) {
    const { RedisClient } = await import('../cluster/store/redis-client.js');
    (await RedisClient.open(options.redis, [])).close();
  }
}

/** All are held at once, since one worker's port may be another's for metrics. */
async function checkPorts(workers: readonly RelayOptions[]): Promise<void> {
  const held: Server[] = [];
  const hold = async (port: number | undefined, host: string | undefined): Promise<void> => {
    if (!port) return;
    const server = createServer().on('connection', (socket) => socket.destroy());
    await bindTcp(server, port, host);
    held.push(server);
  };
  try {
    for (const { port, host, metricsPort, metricsHost } of workers) {
      await hold(port, host);
      await hold(metricsPort, metricsHost);
    }
  } finally {
    await Promise.all(held.map((server) => once(server.close(), 'close')));
  }
}
