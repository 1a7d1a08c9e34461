import { WebSocket } from 'ws';
import { LIMITS } from '../limits.js';
import type { Platform } from './link.js';
import { NodeChannel } from './node-datachannel.js';
import { WebSocketLink } from './websocket.js';

export const NODE_SOCKET_OPTIONS = {
  maxPayload: LIMITS.frameBytes,
  perMessageDeflate: false,
  // By default, closing a dead socket would keep the process alive for 30 s.
  closeTimeout: 1000,
};

export const nodePlatform: Platform = {
  openSocket: (url) => new WebSocketLink().attach(new WebSocket(url, NODE_SOCKET_OPTIONS)),
  openChannel: (setup) => new NodeChannel(setup),
};
