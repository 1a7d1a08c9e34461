import type { Socket } from './link.js';

/**
 * Two ends in one program, for a host's own client. A frame arrives once its sender has returned.
 * They count as a DataChannel, since no link is better.
 */
export function memorySockets(): [Socket, Socket] {
  const end = (other: () => Socket): Socket => ({
    kind: 'datachannel',
    isLocal: true,
    send: (packet) => queueMicrotask(() => other().onPacket?.(packet, performance.now())),
    sendText: (text) => queueMicrotask(() => other().onText?.(text, performance.now())),
    close() {
      this.onOpen = this.onText = this.onPacket = this.onClose = undefined;
      queueMicrotask(() => other().onClose?.('the other end closed it', performance.now()));
    },
  });
  const ends: [Socket, Socket] = [end(() => ends[1]), end(() => ends[0])];
  return ends;
}
