/** The times of a connection's life. They depend on each other, so they stand together. */

/** How often a connection is updated. Its shortest wait, for an ack to ride on, is over twice this. */
export const UPDATE_INTERVAL_MS = 20;

// The handshake

/** How long a dial waits for its answer. */
export const HANDSHAKE_MS = 5000;
/** The other end gives up sooner, so that the client hears why. */
export const PENDING_SOCKET_MS = HANDSHAKE_MS - 500;
/** A client answers its welcome at once, so one that never does is not worth the whole grace. */
export const FIRST_PACKET_MS = 5000;

// Silence, from the shortest to the longest

/** A connection with nothing to say is probed this often, so a longer silence means loss. */
export const HEARTBEAT_MS = 500;
/** Once the relay has lost a host, four missed heartbeats mean that it has gone. */
export const ORPHAN_SILENCE_MS = 4 * HEARTBEAT_MS;
/** After a change of network the old links fail in silence, so a new socket is tried beside them. */
export const REDIAL_AFTER_SILENCE_MS = 5 * HEARTBEAT_MS;
/** Every address is tried once in this time. */
export const REDIAL_INTERVAL_MS = 1000;
/** The silence that ends a connection. It has room for five handshakes that get no answer. */
export const DEFAULT_GRACE_MS = 30_000;
/** One lost heartbeat must not end a connection. */
export const MIN_GRACE_MS = 2 * HEARTBEAT_MS;
export const MAX_GRACE_MS = 3_600_000;

// Opening a DataChannel

/** A direct path is given this long before the relay is asked for a channel. */
export const RELAY_AFTER_MS = 1500;
/** A handshake under heavy loss can take far longer than it takes to suspect a firewall. */
export const SUSPECT_BLOCKED_MS = 4000;
export const CHANNEL_OFFER_MS = 12_000;
/** The end that answers waits longer, so that it never closes a channel that the other still awaits. */
export const CHANNEL_ANSWER_MS = CHANNEL_OFFER_MS + 3000;
/** The wait between offers doubles from the first to the last. */
export const FIRST_RETRY_MS = 500;
export const LAST_RETRY_MS = 30_000;
/** A channel that lasted this long resets that wait. */
export const STABLE_MS = 10_000;

// Closing

/** `close` gives up on undelivered data once none of it has got through for this long. */
export const DRAIN_PATIENCE_MS = 5000;
/** A listener that is closing cuts off even those whose data still trickles through. */
export const SHUTDOWN_MS = 2 * DRAIN_PATIENCE_MS;
