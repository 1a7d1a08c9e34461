/** Best first. A relayed link is a DataChannel to a relay, which forwards to the other end. */
export const LINK_KINDS = ['datachannel', 'relayed', 'websocket'] as const;
export type LinkKind = (typeof LINK_KINDS)[number];

/** Carries datagrams, and may lose, repeat, delay or reorder them. Its owner sets the callbacks. */
export interface Link {
  readonly kind: LinkKind;
  /** The other end is in this program, so its silence means only that the program was frozen. */
  readonly isLocal?: boolean;
  /** `send` has done with a packet's bytes when it returns, so it need not be given a copy. */
  readonly copiesPackets?: boolean;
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
  /** It is closed once this much waits to be sent. Default: `LIMITS.linkBufferBytes`. */
  maxBufferedBytes?: number;
  /** How much does. */
  readonly bufferedBytes?: number;
  onOpen?: (nowMs: number) => void;
  onText?: (text: string, nowMs: number) => void;
}

export interface UdpAddress {
  readonly address: string;
  readonly port: number;
}

/** A DataChannel, from before it opens. One side's description is handed to the other. */
export interface Channel extends Link {
  acceptDescription(sdp: string): void;
  /** Only after the description. One that is of no use is ignored. */
  acceptCandidate(candidate: string): void;
  /** In Node: where it listens, known by the time of `onDescription`. */
  localCandidates?(): UdpAddress[];
  onDescription?: (sdp: string) => void;
  onCandidate?: (candidate: string) => void;
  onOpen?: (nowMs: number) => void;
}

export interface IceServer {
  readonly urls: string;
  readonly username?: string;
  readonly credential?: string;
}

export interface ChannelSetup {
  readonly role: 'offer' | 'answer';
  readonly kind: Exclude<LinkKind, 'websocket'>;
  readonly iceServers: readonly IceServer[];
}

/** How a browser, Node or a test makes links. */
export interface Platform {
  openSocket(url: string): Socket;
  openChannel(setup: ChannelSetup): Channel;
  /** For a page that is about to go, perhaps into the page cache. Each of these returns the way to stop. */
  whenLeaving?(listener: (isCached: boolean) => void): () => void;
  /** For a page that is back from the page cache. */
  whenReturning?(listener: () => void): () => void;
  /** In place of `setInterval`. */
  repeat?(intervalMs: number, run: () => void): () => void;
}

/** Both ends create the channel themselves, so that each can pick its own settings. */
export const NEGOTIATED_CHANNEL = { negotiated: true, id: 0 } as const;
