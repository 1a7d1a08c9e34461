/** What a room reports to whoever runs it. */
import { messageOf } from '../../transport/errors.js';

/** A game's rule threw. The room goes on. */
export class RuleError extends Error {
  override readonly name = 'RuleError';

  constructor(
    readonly room: string,
    readonly tick: number,
    readonly rule: string,
    cause: unknown,
  ) {
    super(`${rule} threw in room ${room} at tick ${tick}: ${messageOf(cause)}`, { cause });
  }
}

/** A room cannot keep its tick rate, so its game time has slowed. */
export interface Overload {
  readonly room: string;
  readonly tick: number;
  /** The game time dropped since the last report. Reports come at most once a second. */
  readonly droppedMs: number;
}

export interface ProblemListener {
  onError(error: RuleError): void;
  onOverload(overload: Overload): void;
}
