/** What the player is holding and has pressed, until a tick takes it. */
import {
  type FieldInfo,
  fieldNamed,
  type RecordType,
  type Values,
} from '../../schema/record-type.js';

/** Presses wait their turn, one a tick. Past this many, more are not counted. */
const MAX_WAITING_PRESSES = 16;

export class Controls {
  readonly #held: unknown[];
  /** By field: presses not yet taken, or 1 for a button that went down since the last tick. */
  readonly #waiting: number[];

  constructor(private readonly type: RecordType) {
    this.#held = type.fields.map(({ codec }) => codec.initial);
    this.#waiting = type.fields.map(() => 0);
  }

  /** Returns whether it changed where the player aims. */
  hold(values: Values): boolean {
    const changes = Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]): [FieldInfo, unknown] => {
        const field = this.#field(name);
        if (field.kind === 'press') throw new TypeError(`${field.path} is a press. Call press.`);
        return [field, field.codec.accept(value, field.path)];
      });
    let aims = false;
    for (const [{ kind, index, codec }, value] of changes) {
      aims ||= kind === 'aim' && !codec.equals(value, this.#held[index]);
      if (kind === 'button' && value && !this.#held[index]) this.#waiting[index] = 1;
      this.#held[index] = value;
    }
    return aims;
  }

  press(name: string): void {
    const { kind, index, path } = this.#field(name);
    if (kind !== 'press') throw new TypeError(`${path} is not a t.press(). Call hold.`);
    this.#waiting[index] = Math.min(MAX_WAITING_PRESSES, (this.#waiting[index] as number) + 1);
  }

  /** For presses made while no ticks ran, which would come as a surprise now. */
  dropPresses(): void {
    this.#waiting.fill(0);
  }

  /** One tick's input. */
  take(): Values {
    return this.type.build(({ index }) => {
      const waiting = this.#waiting[index] as number;
      if (waiting === 0) return this.#held[index];
      this.#waiting[index] = waiting - 1;
      return true;
    });
  }

  #field(name: string): FieldInfo {
    return fieldNamed('input', this.type.fields, name);
  }
}
