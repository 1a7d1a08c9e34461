/** What the player is holding and has done, until a tick takes it. Nothing is lost between two ticks. */
import {
  type FieldInfo,
  fieldNamed,
  type RecordType,
  type Values,
} from '../../schema/record-type.js';

/** Presses wait their turn, one a tick. Past this many of one name, more are not counted. */
const MAX_WAITING_PRESSES = 16;
/** Of one button. More would only make it lag. */
const MAX_WAITING_CHANGES = 4;

export class Controls {
  readonly #held: unknown[];
  /** As the last tick had it. */
  #taken: unknown[];
  /**
   * By field, what the next ticks get in place of what is held: a button's changes, or a tap on a
   * stick. For a press, all that was held with it.
   */
  readonly #waiting: unknown[][];

  constructor(private readonly type: RecordType) {
    this.#held = type.fields.map(({ codec }) => codec.initial);
    this.#taken = [...this.#held];
    this.#waiting = type.fields.map(() => []);
  }

  /** Returns whether it changed where the player aims. */
  hold(values: Values): boolean {
    const changes = Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]): [FieldInfo, unknown] => {
        const field = this.#field(name);
        if (field.kind === 'press') throw new TypeError(`${field.path} is a press. Call press.`);
        return [field, field.codec.accept(value, field.path)];
      })
      .filter(([{ codec, index }, value]) => !codec.equals(value, this.#held[index]));
    for (const [{ kind, index, codec }, value] of changes) {
      const waiting = this.#waiting[index] as unknown[];
      const isAtRest = (it: unknown): boolean => codec.equals(it, codec.initial);
      if (kind === 'button' && waiting.push(value) > MAX_WAITING_CHANGES) waiting.splice(0, 2);
      if (kind === 'value') {
        waiting.length = 0;
        if (isAtRest(value) && isAtRest(this.#taken[index])) waiting.push(this.#held[index]);
      }
      this.#held[index] = value;
    }
    return changes.some(([{ kind }]) => kind === 'aim');
  }

  press(name: string): void {
    const { kind, index, path } = this.#field(name);
    if (kind !== 'press') throw new TypeError(`${path} is not a t.press(). Call hold.`);
    const waiting = this.#waiting[index] as unknown[];
    if (waiting.length < MAX_WAITING_PRESSES) waiting.push([...this.#held]);
  }

  /** For what was done while no ticks ran, which would come as a surprise now. */
  dropWaiting(): void {
    for (const waiting of this.#waiting) waiting.length = 0;
  }

  /** For a tick that the room may have given up on. Whatever is waiting is kept for a later one. */
  repeat(): Values {
    return this.type.build(({ index, kind }) => kind !== 'press' && this.#taken[index]);
  }

  /** One tick's input. A press goes with what was held then, but the last one with the newest of all except choices. */
  take(): Values {
    const { fields } = this.type;
    const presses = fields.map(
      ({ kind, index }) => (kind === 'press' && this.#waiting[index]) || [],
    );
    const earlier = presses.find((waiting) => waiting[1])?.[0] as unknown[] | undefined;
    const pressed = earlier ?? (presses.flat()[0] as unknown[] | undefined);
    this.#taken = fields.map(({ kind, index }) => {
      const waiting = this.#waiting[index]?.shift();
      const held = (kind === 'choice' ? pressed : earlier) ?? this.#held;
      return kind === 'press' ? waiting !== undefined : (waiting ?? held[index]);
    });
    return this.type.build(({ index }) => this.#taken[index]);
  }

  #field(name: string): FieldInfo {
    return fieldNamed('input', this.type.fields, name);
  }
}
