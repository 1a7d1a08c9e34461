/** The inputs that the room is not known to have run: replayed after a correction, and sent again on a new connection. */
import type { InputRecord } from '../../protocol/input-record.js';
import type { RecordType, Values } from '../../schema/record-type.js';
import { restingInput, type Step } from '../../simulation/mover.js';

export type TickedInput = InputRecord & { readonly tick: number };

export class UnackedInputs {
  /** Oldest first. A tick without one was passed over. */
  readonly records: TickedInput[] = [];
  #lastAcked: Values | undefined;

  constructor(private readonly type: RecordType) {}

  ack(upToTick: number): void {
    const count = this.records.findLastIndex(({ tick }) => tick <= upToTick) + 1;
    this.#lastAcked = this.records.splice(0, count).at(-1)?.input ?? this.#lastAcked;
  }

  /** As the room will run it. */
  stepAt(tick: number): Step {
    const record = this.records.findLast((record) => record.tick <= tick);
    const last = record?.input ?? this.#lastAcked;
    const input = last && this.type.round(last);
    if (input && record?.tick === tick) return { tick, input, guessed: false };
    return { tick, input: restingInput(this.type, input), guessed: true };
  }
}
