import type { Link, LinkKind } from '../../transport/links/link.js';

/** Keeps arriving packets until its machine runs, as a socket's buffer does. */
export class PausableLink implements Link {
  readonly kind: LinkKind;
  onPacket?: Link['onPacket'];
  private readonly packets: Uint8Array[] = [];

  constructor(private readonly inner: Link) {
    this.kind = inner.kind;
    inner.onPacket = (packet) => this.packets.push(packet);
  }

  get hasPackets(): boolean {
    return this.packets.length > 0;
  }

  /** `nowMs` is on that machine's own clock. */
  flush(nowMs: number): void {
    for (const packet of this.packets.splice(0)) this.onPacket?.(packet, nowMs);
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    this.inner.send(packet);
  }

  close(): void {
    this.onPacket = undefined;
    this.inner.close();
  }
}
