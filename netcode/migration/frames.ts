/** A checkpoint between a host and its relay: binary frames, and then a `checkpoint` signal. */
import { BitWriter } from '../../transport/bits.js';
import { LIMITS } from '../../transport/limits.js';
import type { Socket } from '../../transport/links/link.js';
import { MAX_HOSTED_CHECKPOINT_BYTES, sendHostSignal } from '../protocol/signals/hosting.js';

export function sendFrames(socket: Socket, bytes: Uint8Array<ArrayBuffer>): void {
  // Room for one that is still on its way, and the last.
  socket.maxBufferedBytes = 2 * MAX_HOSTED_CHECKPOINT_BYTES + LIMITS.linkBufferBytes;
  for (let start = 0; start < bytes.length; start += LIMITS.frameBytes) {
    socket.send(bytes.subarray(start, start + LIMITS.frameBytes));
  }
  sendHostSignal(socket, { type: 'checkpoint' });
}

export class FrameCollector {
  private writer = new BitWriter();

  get bytes(): number {
    return this.writer.byteLength;
  }

  /** False, with nothing added, if it would be over the limit. */
  add(frame: Uint8Array): boolean {
    if (this.bytes + frame.length > MAX_HOSTED_CHECKPOINT_BYTES) return false;
    this.writer.bytes(frame);
    return true;
  }

  take(): Uint8Array {
    const bytes = this.writer.take();
    this.writer = new BitWriter();
    return bytes;
  }
}
