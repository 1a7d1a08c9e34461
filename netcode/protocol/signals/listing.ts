/** What is shown of a room to those outside it, and how rooms are matched. */
import {
  type Check,
  type Checks,
  count,
  decodeWith,
  flag,
  name,
  optional,
  record,
  shaped,
} from '../../../transport/handshake/shapes.js';
import { OPENING, type Opening } from '../../../transport/handshake/signals.js';
import type { Values } from '../../schema/record-type.js';

/** A room's options and what it publishes must fit one signal together, at three bytes a character. */
export const MAX_LISTED_JSON = 2000;

export interface Listing<Options = Values, Published = Values> {
  readonly code: string;
  readonly players: number;
  readonly maxPlayers: number;
  readonly hosted: boolean;
  readonly options: Options;
  readonly published: Published;
}

export interface List extends Opening {
  readonly type: 'list';
  readonly match?: Values;
}

/** One for each room, and then one with none. */
export interface Listed {
  readonly type: 'listed';
  readonly room?: Listing;
}

export const listable: Check = (value) =>
  record(value) && JSON.stringify(value).length <= MAX_LISTED_JSON;

const SHAPES: Record<string, Checks> = {
  list: { ...OPENING, match: optional(record) },
  listed: {
    room: optional(
      shaped({
        code: name,
        players: count,
        maxPlayers: count,
        hosted: flag,
        options: record,
        published: record,
      }),
    ),
  },
};

export function decodeListSignal(json: string): List | Listed | undefined {
  return decodeWith(SHAPES, json);
}

/** Each option as text. A room matches if it has all the terms of what is asked for. */
export function termsOf(options: Values = {}): string[] {
  return Object.entries(options)
    .map((option) => JSON.stringify(option))
    .sort();
}

export function matches({ options }: Pick<Listing, 'options'>, terms: readonly string[]): boolean {
  const own = terms.length > 0 ? termsOf(options) : [];
  return terms.every((term) => own.includes(term));
}
