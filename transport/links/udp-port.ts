/** The one UDP port that carries all of a server's DataChannels. */
import { IceUdpMuxListener } from 'node-datachannel';
import type { Channel } from './link.js';
import { NodeChannel } from './node-datachannel.js';

export class UdpPort {
  private readonly listener: IceUdpMuxListener;

  /**
   * Binds at once, and throws if the port is taken. Otherwise the first peer would bind it, in
   * native code that aborts the process when it fails. No `address` means every address.
   */
  constructor(
    readonly port: number,
    private readonly address: string | undefined,
  ) {
    this.listener = new IceUdpMuxListener(port, address);
  }

  answer(): Channel {
    return new NodeChannel('answer', {
      enableIceUdpMux: true,
      portRangeBegin: this.port,
      portRangeEnd: this.port,
      bindAddress: this.address,
    });
  }

  close(): void {
    this.listener.stop();
  }
}
