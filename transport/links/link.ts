export type LinkKind = 'datachannel' | 'websocket';

/** Carries datagrams, and may lose, repeat, delay or reorder them. Its owner sets the callbacks. */
export interface Link {
  readonly kind: LinkKind;
  /** Never throws: what cannot be sent is lost. */
  send(packet: Uint8Array<ArrayBuffer>): void;
  /** No callback runs after this. */
  close(): void;
  onPacket?: (packet: Uint8Array, nowMs: number) => void;
  /** The link ended by itself, or from the other side. */
  onClose?: (reason: string, nowMs: number) => void;
}

/** A WebSocket: text frames carry signaling, and binary frames are packets. */
export interface Socket extends Link {
  sendText(text: string): void;
  onOpen?: (nowMs: number) => void;
  onText?: (text: string, nowMs: number) => void;
}

/** A DataChannel, from before it opens. One side's description is handed to the other. */
export interface Channel extends Link {
  acceptDescription(sdp: string): void;
  onDescription?: (sdp: string) => void;
  onOpen?: (nowMs: number) => void;
}

/** Both ends create the channel themselves, so that each can pick its own settings. */
export const NEGOTIATED_CHANNEL = { negotiated: true, id: 0 } as const;
