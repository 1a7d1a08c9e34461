/** Where a connection's messages stand, so that another end can carry on with none lost or repeated. */

export interface MailPositions {
  /** How many of the peer's messages have been handed on. */
  readonly seen: number;
  /** The number of the oldest message that is not known to be delivered. */
  readonly first: number;
  /** The peer may have seen the messages numbered below this, and has seen no others. */
  readonly offered: number;
  /** These were noted some time before the old end stopped, so what came after is lost. */
  readonly wentBack: boolean;
}

export interface Mail extends MailPositions {
  /** From `first` on. */
  readonly undelivered: readonly Uint8Array[];
}

export const NO_MAIL: Mail = { seen: 0, first: 0, offered: 0, wentBack: false, undelivered: [] };
