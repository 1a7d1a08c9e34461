/** The one UDP port that carries all of a server's DataChannels. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RtcConfig } from 'node-datachannel';
import type { Channel, ChannelSetup } from '../links/link.js';
import { NodeChannel } from '../links/node-datachannel.js';

const RELEASE_POLL_MS = 10;
const RELEASE_POLLS = 200;

export class UdpPort {
  private readonly config: Partial<RtcConfig>;
  /**
   * The port stays bound for as long as any peer is on it, so one idles here. The library's own
   * listener would do the same, but never lets the port go.
   */
  private readonly holder: Channel;

  private constructor(
    readonly port: number,
    readonly address: string | undefined,
  ) {
    this.config = {
      enableIceUdpMux: true,
      portRangeBegin: port,
      portRangeEnd: port,
      bindAddress: address,
    };
    this.holder = this.channel('offer');
  }

  /** Rejects if the port is taken, where native code would abort. No `address` means every one. */
  static async open(port: number, address: string | undefined): Promise<UdpPort> {
    await tryBinding(port, address);
    return new UdpPort(port, address);
  }

  answer(): Channel {
    return this.channel('answer');
  }

  private channel(role: ChannelSetup['role']): Channel {
    return new NodeChannel({ role, kind: 'datachannel', iceServers: [] }, this.config);
  }

  /** Call once every channel is closed. The library lets go a moment later, on its own thread. */
  async close(): Promise<void> {
    this.holder.close();
    for (let polls = 0; polls < RELEASE_POLLS; polls++) {
      await sleep(RELEASE_POLL_MS);
      try {
        return await tryBinding(this.port, this.address);
      } catch {}
    }
  }
}

async function tryBinding(port: number, address: string | undefined): Promise<void> {
  const socket = createSocket(address && isIPv6(address) ? 'udp6' : 'udp4');
  try {
    await once(socket.bind(port, address), 'listening');
  } finally {
    await once(socket.close(), 'close');
  }
}
