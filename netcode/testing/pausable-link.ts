import type { Link, LinkKind } from '../../transport/links/link.js';

/** Keeps arriving packets until its machine runs, as a socket's buffer does. */
export class PausableLink implements Link {
  readonly kind: LinkKind;
  onPacket?: Link['onPacket'];
  private readonly mail: Uint8Array[] = [];

  constructor(private readonly inner: Link) {
    this.kind = inner.kind;
    inner.onPacket = (packet) => this.mail.push(packet);
  }

  get hasMail(): boolean {
    return this.mail.length > 0;
  }

  /** `nowMs` is on that machine's own clock. */
  flush(nowMs: number): void {
    for (const packet of this.mail.splice(0)) this.onPacket?.(packet, nowMs);
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    this.inner.send(packet);
  }

  close(): void {
    this.onPacket = undefined;
    this.inner.close();
  }
}
