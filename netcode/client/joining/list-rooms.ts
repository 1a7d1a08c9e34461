import { socketUrl } from '../../../transport/handshake/connect.js';
import { errorOf, unreachable } from '../../../transport/handshake/dialer.js';
import {
  decodeSignal,
  PROTOCOL_VERSION,
  sendSignal,
} from '../../../transport/handshake/signals.js';
import type { Platform } from '../../../transport/links/link.js';
import { HANDSHAKE_MS } from '../../../transport/timing.js';
import { decodeListSignal, type List, type Listing } from '../../protocol/signals/listing.js';
import { type Game, untyped } from '../../schema/define-game.js';
import type { Schema, Shape } from '../../schema/schema.js';
import type { RecordOf } from '../../schema/state.js';
import type { JoinOptions } from './join.js';

export type ListOptions<S extends Shape = Shape> = Pick<
  JoinOptions<S>,
  'url' | 'credentials' | 'match'
>;

export type RoomListing<S extends Shape = Shape> = Listing<
  RecordOf<S['room']>,
  RecordOf<S['published']>
>;

export async function listRoomsWith<S extends Shape>(
  platform: Platform,
  game: Game<S>,
  options: ListOptions<S>,
): Promise<readonly RoomListing<S>[]> {
  const { schema } = untyped(game);
  const { url, credentials } = options;
  const opening = { version: PROTOCOL_VERSION, definition: schema.hash, credentials };
  const match = options.match && schema.room.acceptOnly(options.match);
  const socket = platform.openSocket(socketUrl(url));
  const rooms: Listing[] = [];
  let timeout: ReturnType<typeof setTimeout> | undefined;
  try {
    return await new Promise((resolve, reject) => {
      timeout = setTimeout(() => reject(unreachable(url, 'no answer')), HANDSHAKE_MS);
      socket.onOpen = () => sendSignal<List>(socket, { type: 'list', ...opening, match });
      socket.onClose = (reason) => reject(unreachable(url, reason));
      socket.onText = (text) => {
        const signal = decodeListSignal(text);
        if (signal?.type !== 'listed') reject(errorOf(decodeSignal(text), url));
        else if (signal.room) rooms.push(...fitting(schema, signal.room));
        else resolve(rooms as RoomListing<S>[]);
      };
    });
  } finally {
    clearTimeout(timeout);
    socket.close();
  }
}

/** A relay cannot check what a host says of its room, so one that does not fit the game is left out. */
function fitting({ room, published }: Schema, listing: Listing): Listing[] {
  try {
    const options = room.acceptSome(listing.options);
    return [{ ...listing, options, published: published.acceptSome(listing.published) }];
  } catch {
    return [];
  }
}
