/** Tells a player whose own link works which part of a hosted room does not answer. */
import { decodeWith, name } from '../../../transport/handshake/shapes.js';

/** It is repeated, and holds only for so long, since the player's own link may fail next. */
export const MISSING_EVERY_MS = 500;
export const MISSING_HOLDS_MS = 1500;

/** From the relay to a guest, or from a host's room to its own player. */
export interface Missing {
  readonly type: 'missing';
  readonly part: 'host' | 'relay';
}

export function decodeMissing(json: string): Missing | undefined {
  return decodeWith({ missing: { part: name } }, json);
}
