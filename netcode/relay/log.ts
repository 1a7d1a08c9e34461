/** Where a server says what it does. */
import { RateLimit } from '../../transport/rate-limit.js';

/** As pino has it: fields first, then a message. */
export type Log = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>;

export const CONSOLE: Log = {
  info() {},
  warn() {},
  error: (fields, message) => console.error(message, fields),
};

/** A faulty rule throws on every tick, and a stranger can be refused as often as they like. */
export function sparing(log: Log): Log {
  const limited = (level: 'warn' | 'error'): Log['warn'] => {
    const rate = new RateLimit(2, 20);
    let leftOut = 0;
    return (fields, message) => {
      if (!rate.allows(performance.now())) {
        leftOut++;
        return;
      }
      log[level](leftOut > 0 ? { ...fields, leftOut } : fields, message);
      leftOut = 0;
    };
  };
  return {
    info: (fields, message) => log.info(fields, message),
    warn: limited('warn'),
    error: limited('error'),
  };
}
