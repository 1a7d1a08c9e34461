import type { Platform } from './link.js';
import { SimplePeerChannel } from './simple-peer.js';
import { WebSocketLink } from './websocket.js';

export const browserPlatform: Platform = {
  openSocket: (url) => new WebSocketLink(new WebSocket(url)),
  openChannel: (setup) => new SimplePeerChannel(setup),
  whenLeaving(listener) {
    addEventListener('pagehide', listener);
    return () => removeEventListener('pagehide', listener);
  },
};
