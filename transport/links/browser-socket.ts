/**
 * Opens a browser's WebSockets. After each one that is refused, Firefox holds the next back half as
 * long again, up to a minute, which outlasts a seat. It does not do so to `fetch`, so once it has
 * been refused it asks with that until the server is back.
 */
import type { Socket } from './link.js';
import { WebSocketLink } from './websocket.js';

/** A page's policy may forbid the probe. Where none has ever passed, every fourth dial does without. */
const DIALS_PER_UNPROBED = 4;

/** By URL: how many dials in a row have failed by themselves. */
const refusals = new Map<string, number>();
const passesProbe = new Set<string>();

export const isFirefox = (): boolean => /Firefox/.test(navigator.userAgent);

export function openBrowserSocket(url: string): Socket {
  const link = new WebSocketLink();
  const count = refusals.get(url) ?? 0;
  // A probe can hang on a connection that has died, so one that is given up is not made again.
  refusals.delete(url);
  const onRefused = (): unknown => link.onClose && refusals.set(url, count + 1);
  const dial = (): void => {
    const socket = new WebSocket(url);
    if (isFirefox()) {
      socket.onerror = onRefused;
      socket.onopen = () => {
        socket.onerror = null;
        if (!passesProbe.has(url)) probe(url);
      };
    }
    link.attach(socket);
  };

  if (passesProbe.has(url) ? count : count % DIALS_PER_UNPROBED) {
    probe(url).then((isUp) => {
      if (isUp && link.onClose) return dial();
      onRefused();
      link.end('the WebSocket failed');
    });
  } else dial();
  return link;
}

/** A proxy whose server is down answers with a 5xx, and does not let other origins read that. */
function probe(url: string): Promise<unknown> {
  return fetch(url.replace(/^ws/i, 'http'), { method: 'HEAD', cache: 'no-store' }).then(
    ({ status }) => status < 500 && passesProbe.add(url),
    () => false,
  );
}
