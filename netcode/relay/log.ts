/** Where a server says what it does. */
import { placeOf, Repeats } from '../client/repeats.js';

/** As pino has it: fields first, then a message. */
export type Log = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>;

export const CONSOLE: Log = {
  info() {},
  warn() {},
  error: (fields, message) => console.error(message, fields),
};

/** Folds repeats: a faulty rule throws on every tick, and a stranger can be refused as often as they like. */
export class SparingLog implements Log {
  private readonly folded = new Repeats();

  constructor(private readonly log: Log) {}

  readonly info: Log['info'] = (fields, message) => this.log.info(fields, message);
  readonly warn: Log['warn'] = (fields, message) => this.fold('warn', fields, message);
  readonly error: Log['error'] = (fields, message) => this.fold('error', fields, message);

  /** Writes the counts that are still held, of one room or of all. */
  flush(room?: string): void {
    for (const kind of this.folded.kinds) {
      if (room === undefined || kind.startsWith(`${room}\n`)) this.folded.end(kind);
    }
  }

  private fold(level: 'warn' | 'error', fields: object, message: string): void {
    this.folded.add(kindOf(fields, message), (repeats) =>
      this.log[level](repeats ? { ...fields, repeats } : fields, message),
    );
  }
}

export function sparing(log: Log): SparingLog {
  return log instanceof SparingLog ? log : new SparingLog(log);
}

/** Made of nothing that a stranger can vary at will, or they could fill the log. */
function kindOf(fields: object, message: string): string {
  const { room, rule, code, err } = fields as Record<string, unknown>;
  return (rule === undefined ? [room, message, code, placeOf(err)] : [room, rule]).join('\n');
}
