/** The DataChannel in a browser. */
import type SimplePeer from 'simple-peer';
import { messageOf } from '../errors.js';
import { isFirefox } from './browser-socket.js';
import { type Channel, type ChannelSetup, NEGOTIATED_CHANNEL } from './link.js';

/** Firefox recovers from an outage only without a lifetime, and Chromium rides out loss only with one. */
function channelSettings(): RTCDataChannelInit {
  const unreliable = isFirefox() ? { maxRetransmits: 0 } : { maxPacketLifeTime: 50 };
  return { ...NEGOTIATED_CHANNEL, ordered: false, ...unreliable };
}

export class SimplePeerChannel implements Channel {
  readonly kind: Channel['kind'];
  onDescription?: Channel['onDescription'];
  onCandidate?: Channel['onCandidate'];
  onOpen?: Channel['onOpen'];
  onPacket?: Channel['onPacket'];
  onClose?: Channel['onClose'];
  #peer: SimplePeer.Instance | undefined;
  readonly #loaded: Promise<void>;
  #closed = false;
  readonly #setup: ChannelSetup;

  constructor(setup: ChannelSetup) {
    this.#setup = setup;
    this.kind = setup.kind;
    this.#loaded = this.#load().catch((error: unknown) => this.#end(messageOf(error)));
  }

  acceptDescription(sdp: string): void {
    this.#signal({ type: this.#setup.role === 'offer' ? 'answer' : 'offer', sdp });
  }

  acceptCandidate(candidate: string): void {
    this.#signal({
      type: 'candidate',
      candidate: { candidate, sdpMLineIndex: 0 } as RTCIceCandidate,
    });
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    try {
      this.#peer?.send(packet);
    } catch {
      // The channel is closing or its buffer is full, so the packet is lost like any other.
    }
  }

  close(): void {
    this.#closed = true;
    this.onDescription = this.onCandidate = this.onOpen = this.onPacket = this.onClose = undefined;
    this.#peer?.destroy();
    this.#peer = undefined;
  }

  #signal(data: SimplePeer.SignalData): void {
    this.#loaded
      .then(() => this.#peer?.signal(data))
      .catch((error: unknown) => this.#end(messageOf(error)));
  }

  async #load(): Promise<void> {
    // Loaded once play has begun on the WebSocket.
    const { default: Peer } = await import('./slim-peer/index.js');
    if (this.#closed) return;
    // Left to itself, simple-peer would contact public STUN servers.
    const config = { iceServers: [...this.#setup.iceServers] };
    const initiator = this.#setup.role === 'offer';
    const peer = new Peer({ initiator, config, channelConfig: channelSettings() });
    this.#peer = peer;
    peer.on('signal', (signal) => {
      if ('sdp' in signal && signal.sdp) this.onDescription?.(signal.sdp);
      else if (signal.type === 'candidate' && signal.candidate.candidate)
        this.onCandidate?.(signal.candidate.candidate);
    });
    peer.on('connect', () => this.onOpen?.(performance.now()));
    peer.on('data', (packet: Uint8Array) => this.onPacket?.(packet, performance.now()));
    peer.on('error', (error) => this.#end(error.message));
    peer.on('close', () => this.#end('the DataChannel closed'));
  }

  #end(reason: string): void {
    const { onClose } = this;
    this.close();
    onClose?.(reason, performance.now());
  }
}
