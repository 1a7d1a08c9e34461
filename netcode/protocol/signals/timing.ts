/** The times of a hosted room. Its host, its guests and the relay each rely on the others', so they stand together. */
import { HANDSHAKE_MS, REDIAL_INTERVAL_MS } from '../../../transport/timing.js';

/** These keep a room from running in two places. */
export const TAKE_OVER = {
  pingMs: 400,
  /** A host runs its room for this long after it last reached the relay, or half of the voters. */
  leaseMs: 1400,
  /** Longer than that: the silence after which the relay, or a guest, has lost the host. */
  silenceMs: 1800,
  /** How long a guest's word for it counts. */
  voteMs: 1500,
} as const;

// At the relay

/** A guest who resumes is sent away after this, to come back and vote again while the last vote counts. */
export const VOTE_AGAIN_MS = 900;
/** A host that can reach the relay is back at its next dial, so a guest waits no longer for one. */
export const HOST_RETURN_MS = REDIAL_INTERVAL_MS + 500;
/** For a host to welcome a guest. It is under the time that the guest waits, so that it hears why. */
export const WELCOME_MS = HANDSHAKE_MS - 1000;
/** For a guest to answer when it is asked to host, and for one that can to turn up. */
export const SUCCESSOR_ANSWER_MS = 2000;

// At the host

/** A guest who is reached again may have voted meanwhile, and be about to follow another host. */
export const DOUBT_MS = TAKE_OVER.voteMs + TAKE_OVER.leaseMs + 1000;
/** How long a host that is leaving waits for a relay that it has lost. */
export const RELAY_RETURN_MS = 3 * REDIAL_INTERVAL_MS;
/** A relay that has not named a successor by then, past any wait for a reload, is not going to answer. */
export const SUCCESSION_MS = 5 * SUCCESSOR_ANSWER_MS;
