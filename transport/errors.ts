/** Bytes from the peer that break the protocol. The packet that held them is dropped whole. */
export class MalformedError extends Error {
  override readonly name = 'MalformedError';
}

/** The peer is not taking data as fast as it is queued. Nothing was queued by the failed call. */
export class QueueFullError extends Error {
  override readonly name = 'QueueFullError';
}

export const CONNECTION_ERROR_CODES = [
  'unreachable',
  'protocol-mismatch',
  'definition-mismatch',
  'room-full',
  'room-not-found',
  'server-full',
  'refused',
  'timed-out',
  'bad-peer',
  'too-slow',
  'failed',
  'host-left',
  'server-closed',
  'closed',
] as const;

export type ConnectionErrorCode = (typeof CONNECTION_ERROR_CODES)[number];

/** Why a connection could not be made, or why it ended. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';

  constructor(
    readonly code: ConnectionErrorCode,
    message: string,
    /** Of the messages that this side had queued when the connection ended. */
    readonly undeliveredBytes = 0,
  ) {
    super(message);
  }
}

export const hostLeft = (): ConnectionError =>
  new ConnectionError('host-left', 'The host has left, so the room has closed.');

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
