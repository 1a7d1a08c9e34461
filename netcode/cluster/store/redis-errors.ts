/** Says why Redis failed without repeating what was sent, which holds tokens, room codes and the password. */
import { messageOf } from '../../../transport/errors.js';

/** What the server that was the primary answers after a failover. */
export const IS_REPLICA = /\b(READONLY|MASTERDOWN)\b/;

const CAUSES: readonly [reply: RegExp, cause: string][] = [
  [IS_REPLICA, 'It is a replica, which takes no writes. Give the address of the primary.'],
  [/\bOOM\b/, 'It is full. Raise its maxmemory, or free some.'],
  [/\b(WRONGPASS|NOAUTH)\b/, 'The user name or password in the address is wrong or missing.'],
  [
    /\bNOPERM\b|ACL failure|user executing the script/,
    'Its ACL forbids a command or a key. The user needs +@all -@dangerous +info ~tautline:*',
  ],
  [/\b(CLUSTERDOWN|MOVED)\b|cluster (node|mode)/, 'It is a Redis Cluster, which is not supported.'],
  [/unknown command .eval/i, 'It has scripts turned off. Allow EVAL and EVALSHA.'],
  [
    /DB index is out of range/,
    'It has no database of the number in the address. By default there are 0 to 15.',
  ],
];

export function causeOf(error: unknown): string {
  // A name with several addresses fails with one error for each, and no message of its own.
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if ((error as Error | undefined)?.name !== 'ReplyError') return message;
  const known = CAUSES.find(([reply]) => reply.test(message));
  // Redis puts whatever it repeats of a command in quotes.
  return known?.[1] ?? message.replace(/(?<!\w)['"`].*/s, '…');
}
