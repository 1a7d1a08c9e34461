/** Bytes from the peer that break the protocol. The packet that held them is dropped whole. */
export class MalformedError extends Error {
  override readonly name = 'MalformedError';
}

/** The peer is not taking data as fast as it is queued. Nothing was queued by the failed call. */
export class QueueFullError extends Error {
  override readonly name = 'QueueFullError';
}

/** The transport's own. An application adds its codes by declaration merging. */
export interface ConnectionErrorCodes {
  unreachable: true;
  'protocol-mismatch': true;
  'definition-mismatch': true;
  'server-full': true;
  refused: true;
  'timed-out': true;
  'bad-peer': true;
  'too-slow': true;
  failed: true;
  'host-left': true;
  'server-closed': true;
  closed: true;
  away: true;
  replaced: true;
}

export type ConnectionErrorCode = keyof ConnectionErrorCodes;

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
  new ConnectionError('host-left', 'The host has left, so the game has ended.');

export const shutDown = (): ConnectionError =>
  new ConnectionError('server-closed', 'The server has shut down.');

export const serverFull = (): ConnectionError =>
  new ConnectionError('server-full', 'The server is full. Try again later.');

export const expired = (): ConnectionError =>
  new ConnectionError('timed-out', 'The server no longer has this connection. Join again.');

/** What the client is told. Any other error is the server's own business, and goes to `onError`. */
export function refusalFor(error: unknown, onError: (error: unknown) => void): ConnectionError {
  if (error instanceof ConnectionError) return error;
  onError(error);
  return new ConnectionError('refused', 'The server failed.');
}

export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  // An object with no prototype cannot be made into text.
  return thrown && typeof thrown === 'object' && !thrown.toString ? 'an object' : String(thrown);
}
