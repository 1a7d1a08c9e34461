/** The JSON text frames that set links up. */
import { CONNECTION_ERROR_CODES, type ConnectionErrorCode } from '../errors.js';
import { LIMITS } from '../limits.js';

/** Raised with any change to signals, packets or what the netcode puts in them. */
export const PROTOCOL_VERSION = 1;
const MAX_NAME_LENGTH = 256;

export interface Hello {
  readonly type: 'hello';
  readonly version: number;
  /** Names what the bytes mean. The netcode sends a hash of the game's definition. */
  readonly definition: string;
  readonly room?: string;
  /** From an earlier welcome: asks for that connection back. */
  readonly token?: string;
}

export interface Welcome {
  readonly type: 'welcome';
  readonly token: string;
  readonly graceMs: number;
  readonly room?: string;
}

/** `attempt` pairs an answer with its offer. */
export interface Description {
  readonly type: 'offer' | 'answer';
  readonly attempt: number;
  readonly sdp: string;
}

/** Refuses a hello, or ends the connection for good. */
export interface Bye {
  readonly type: 'bye';
  readonly code: ConnectionErrorCode;
  readonly message: string;
}

export type Signal = Hello | Welcome | Description | Bye;

export function checkName(option: string, value: unknown): void {
  if (isName(value)) return;
  throw new TypeError(`${option} must be text of at most ${MAX_NAME_LENGTH} characters.`);
}

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === 'string';
const isName: Check = (value) => typeof value === 'string' && value.length <= MAX_NAME_LENGTH;
const isOptionalName: Check = (value) => value === undefined || isName(value);
const isCount: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const isCode: Check = (value) => CONNECTION_ERROR_CODES.includes(value as ConnectionErrorCode);

const SHAPES = new Map<unknown, Record<string, Check>>([
  ['hello', { version: isCount, definition: isName, room: isOptionalName, token: isOptionalName }],
  ['welcome', { token: isName, graceMs: isCount, room: isOptionalName }],
  ['offer', { attempt: isCount, sdp: isText }],
  ['answer', { attempt: isCount, sdp: isText }],
  ['bye', { code: isCode, message: isText }],
]);

export function encodeSignal(signal: Signal): string {
  return JSON.stringify(signal);
}

/** Undefined for anything that is not a well-formed signal. */
export function decodeSignal(text: string): Signal | undefined {
  if (text.length > LIMITS.frameBytes) return undefined;
  try {
    const signal = JSON.parse(text) as Record<string, unknown>;
    const shape = SHAPES.get(signal.type);
    const fits = shape && Object.entries(shape).every(([key, check]) => check(signal[key]));
    return fits ? (signal as unknown as Signal) : undefined;
  } catch {
    return undefined;
  }
}
