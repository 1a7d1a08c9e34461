import { socketUrl } from '../../transport/connect.js';
import { errorOf, HANDSHAKE_MS, unreachable } from '../../transport/handshake/dialer.js';
import {
  decodeSignal,
  PROTOCOL_VERSION,
  type RoomListing,
  sendSignal,
} from '../../transport/handshake/signals.js';
import type { Platform } from '../../transport/links/link.js';
import { type Game, untyped } from '../game/define-game.js';
import type { Shape } from '../game/schema.js';
import type { JoinOptions } from './join.js';

export type ListOptions = Pick<JoinOptions, 'url' | 'credentials'>;

export async function listRoomsWith<S extends Shape>(
  platform: Platform,
  game: Game<S>,
  { url, credentials }: ListOptions,
): Promise<readonly RoomListing[]> {
  const definition = untyped(game).schema.hash;
  const socket = platform.openSocket(socketUrl(url));
  let timeout: ReturnType<typeof setTimeout> | undefined;
  try {
    return await new Promise((resolve, reject) => {
      timeout = setTimeout(() => reject(unreachable(url, 'no answer')), HANDSHAKE_MS);
      socket.onOpen = () =>
        sendSignal(socket, { type: 'list', version: PROTOCOL_VERSION, definition, credentials });
      socket.onClose = (reason) => reject(unreachable(url, reason));
      socket.onText = (text) => {
        const signal = decodeSignal(text);
        if (signal?.type === 'rooms') resolve(signal.rooms);
        else reject(errorOf(signal, url));
      };
    });
  } finally {
    clearTimeout(timeout);
    socket.close();
  }
}
