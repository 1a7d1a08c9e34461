/** The times that keep a room from running in two places. They depend on each other, so they stand together. */

export const DEFAULT_LEASE_MS = 4000;
export const BEATS_PER_LEASE = 4;
export const DEFAULT_MAX_OUTAGE_MS = 600_000;
export const DEFAULT_DRAIN_MS = 600_000;

/**
 * Without the store, an owner runs a room only while half of its voters have acked a packet that is
 * no older than this. Three heartbeats. So a successor waits this long after most have come to it.
 */
export const VOTER_HEARD_MS = 1500;
/** A player who has heard nothing from their room for this long votes for a take-over. */
export const VOTE_AFTER_SILENCE_MS = 2000;
/** Until a player has been cut off for this long, they are sent back to an owner that others can reach. */
export const INSIST_AFTER_SILENCE_MS = 10_000;
export const PROBE_TIMEOUT_MS = 1000;
/** A vote is a handshake that waits for the others. With a probe, it must fit a handshake's 4.5 s. */
export const VOTE_HELD_MS = 3000;
/** The process that gathers a room's votes does so for this long, in case it is lost too. */
export const CANDIDACY_MS = 8000;
/** An owner has stopped by `maxOutageMs`. The rest allows for its clock. */
export const OUTAGE_MARGIN = 1.25;

/** After the lease, a room's players have this long to choose its next process. Then any may. */
export const ORPHAN_AFTER_MS = 3000;
/** After its last process's lease, a definition counts as retired, and a later one closes its rooms. */
export const RETIRED_AFTER_MS = 5000;
