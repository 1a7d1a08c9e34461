/** Asks the operator's `authenticate` who a client is. */
import type { Visitor } from '../../transport/listener/ports.js';
import { ConnectionError, saying } from '../protocol/errors.js';
import type { RoomSettings } from '../protocol/signals/join.js';
import { type Identity, identityOf } from '../room/seats/identity.js';
import type { Game } from '../schema/define-game.js';
import type { Values } from '../schema/record-type.js';
import { Refusal } from '../schema/refusal.js';

export interface AuthenticationRequest extends Pick<Visitor, 'address' | 'origin'> {
  readonly purpose: 'join' | 'host' | 'list';
  /** What the client passed as `credentials`. */
  readonly credentials: string | undefined;
  /** Which of this server's games it is for, if any. */
  readonly game: Pick<Game, 'schema'> | undefined;
  /** The code that it asks for, in capitals. Without one it may be put in any public room. */
  readonly room: string | undefined;
  /** The options of the public rooms that it asks for. */
  readonly match: Values | undefined;
  /** It asks for a new dedicated room. */
  readonly create: RoomSettings | undefined;
}

/**
 * `true` admits. So does a name, which becomes `player.account`, and an object with such a name as
 * its `account`, which becomes `player.auth`. Anything else, or a throw, refuses.
 */
export type Authenticate = (request: AuthenticationRequest) => unknown;

/** Throws a `ConnectionError` for a client that is refused. */
export async function identify(
  authenticate: Authenticate,
  request: AuthenticationRequest,
): Promise<Identity> {
  let verdict: unknown;
  try {
    verdict = await authenticate(request);
  } catch (error) {
    throw error instanceof Refusal ? saying('refused', error.message) : error;
  }
  const identity = identityOf(verdict);
  if (identity) return identity;
  throw new ConnectionError('refused', 'The server did not accept these credentials.');
}
