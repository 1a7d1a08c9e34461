/** What the gateway asks of a cluster: which process a client belongs on. */
import type { Hello } from '../../transport/handshake/signals.js';
import type { Host } from '../protocol/signals/hosting.js';
import type { JoinRequest } from '../protocol/signals/join.js';
import type { Listing } from '../protocol/signals/listing.js';
import type { Identity } from '../room/seats/identity.js';

/** A player who has heard nothing from their room for this long may have it moved. */
export const CUT_OFF_MS = 1000;

/** A hello whose request has been checked. */
export interface Join extends Hello {
  readonly request: JoinRequest;
}

/** Whether it claims a seat in a room that it does not hear. A reloaded page has heard nothing. */
export function isCutOff({ request, token, silentMs = 0 }: Join): boolean {
  return request.seat !== undefined && (token === undefined || silentMs >= CUT_OFF_MS);
}

/** To `url`, or else here. With `isClaimed`, a hosted room that is this process's now, and is yet to be opened. */
export interface Route {
  readonly url?: string;
  readonly pass?: string;
  readonly isClaimed?: boolean;
  /** For a host whose room has ended under a later one. */
  readonly isDeposed?: boolean;
}

/** What one process has found out about a client, for the next to use without asking again. */
export interface Vouched {
  readonly request: JoinRequest;
  readonly identity: Identity;
}

export interface Routing {
  readonly processId: string;
  readonly isDraining: boolean;
  /** Where else a client can dial, should this process die. */
  addressesFor(definition: string): string[];
  route(signal: Join | Host, network: string): Promise<Route>;
  /** To the process that holds a seat which this account may take back, if another does. */
  routeToSeat(definition: string, vouched: Vouched): Promise<Route>;
  /** Good once. */
  redeem(pass: string): Promise<Vouched | undefined>;
  listings(definition: string, terms: readonly string[]): Promise<Listing[]>;
}
