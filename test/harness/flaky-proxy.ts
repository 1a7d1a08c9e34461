/** Stands between a page and a server on this machine, and can be taken down for a while. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export async function flakyProxy(serverUrl) {
  const { hostname, port } = new URL(serverUrl);
  const sockets = new Set();
  const listener = createServer((near) => {
    if (proxy.isDown) {
      proxy.refused++;
      near.destroy();
      return;
    }
    const far = connect(Number(port), hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.setNoDelay().pipe(to);
      from.on('error', () => to.destroy());
      from.on('close', () => sockets.delete(from));
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const proxy = {
    url: `http://127.0.0.1:${listener.address().port}`,
    /** While it is, each new socket is closed at once, and counted. */
    isDown: false,
    refused: 0,
    dropSockets() {
      for (const socket of sockets) socket.destroy();
    },
    close() {
      proxy.dropSockets();
      listener.close();
    },
  };
  return proxy;
}
