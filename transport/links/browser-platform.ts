import type { Platform } from '../signaling/dialer.js';
import { SimplePeerChannel } from './simple-peer.js';
import { WebSocketLink } from './websocket.js';

export const browserPlatform: Platform = {
  openSocket: (url) => new WebSocketLink(new WebSocket(url)),
  offerChannel: () => new SimplePeerChannel(),
};
