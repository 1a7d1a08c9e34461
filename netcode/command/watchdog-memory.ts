/** What the main thread shares with its watchdog. */

export const HEARTBEAT_MS = 100;
export const CODE_BYTES = 32;
/** A worker's pipe to its supervisor, which needs no event loop to be written to. */
export const BLAME_FD = 4;

export interface WatchdogSetup {
  /** A main thread that is silent for this long has hung. */
  readonly hangMs: number;
  /** Where the room is blamed: in Redis, or else with the supervisor, if there is one. */
  readonly redis: string | undefined;
  readonly isWorker: boolean;
  readonly logLevel: string;
  readonly heartbeats: Int32Array;
  /** The code of the room whose rules are running, up to a zero. */
  readonly running: Uint8Array;
}
