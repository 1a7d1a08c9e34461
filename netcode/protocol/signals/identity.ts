/** How one process of a cluster asks another's address who is there. */
import { decodeWith, name } from '../../../transport/handshake/shapes.js';

export interface Identify {
  readonly type: 'identify';
}

export interface Identified {
  readonly type: 'identity';
  readonly id: string;
}

export function decodeIdentitySignal(json: string): Identify | Identified | undefined {
  return decodeWith({ identify: {}, identity: { id: name } }, json);
}
