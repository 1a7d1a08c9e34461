/** Asks an address which process is there. */
import { WebSocket } from 'ws';
import { decodeIdentitySignal, type Identify } from '../protocol/signals/identity.js';
import { PROBE_TIMEOUT_MS } from './timing.js';

/** `id` is the process's. With neither, nothing has been learnt. */
export interface ProbeResult {
  readonly id?: string;
  readonly isRefused?: boolean;
}

/** Never rejects. */
export type Probe = (url: string) => Promise<ProbeResult>;

export const probeBySocket: Probe = (url) =>
  new Promise((resolve) => {
    const socket = new WebSocket(url, { maxPayload: 4096 });
    const finish = (result: ProbeResult): void => {
      clearTimeout(timeout);
      resolve(result);
      socket.terminate();
    };
    const timeout = setTimeout(finish, PROBE_TIMEOUT_MS, {});
    socket
      .on('open', () => socket.send(JSON.stringify({ type: 'identify' } satisfies Identify)))
      .on('message', (text) => {
        const signal = decodeIdentitySignal(String(text));
        finish(signal?.type === 'identity' ? { id: signal.id } : {});
      })
      .on('error', ({ code }: NodeJS.ErrnoException) =>
        finish({ isRefused: code === 'ECONNREFUSED' }),
      );
  });
