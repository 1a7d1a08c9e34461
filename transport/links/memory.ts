import type { Link } from './link.js';

/** Two ends in one program, for a host's own player. A packet arrives once its sender has returned. */
export function memoryLinks(): [Link, Link] {
  const end = (other: () => Link): Link => ({
    kind: 'datachannel',
    send: (packet) => queueMicrotask(() => other().onPacket?.(packet, performance.now())),
    close() {
      this.onPacket = undefined;
    },
  });
  const ends: [Link, Link] = [end(() => ends[1]), end(() => ends[0])];
  return ends;
}
