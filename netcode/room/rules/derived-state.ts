/** Holds what a game's `derive` has built for one room. */
import type { Derivation, Room } from '../../schema/rules.js';
import type { Shape } from '../../schema/schema.js';
import { isThenable } from '../../schema/thenable.js';
import type { AsyncRules, Failure } from './async-rules.js';

export class DerivedState {
  private built: { readonly value: unknown } | undefined;
  private isFreed = false;

  constructor(
    private readonly derivation: Derivation<Shape, unknown> | undefined,
    private readonly rules: AsyncRules,
  ) {}

  get value(): unknown {
    if (this.built || !this.derivation) return this.built?.value;
    throw new Error(
      this.isFreed
        ? 'room.derived has been freed, as the room has closed or migrated.'
        : 'room.derived has not been built.',
    );
  }

  build(room: Room<Shape>, onDone: (failure?: Failure) => void): void {
    const keep = (value: unknown): void => {
      this.built = { value };
      // The room has not waited this long.
      if (this.isFreed) this.free();
    };
    const build = (): unknown => {
      const result = this.derivation?.build(room);
      return isThenable(result) ? Promise.resolve(result).then(keep) : keep(result);
    };
    this.rules.run('derive.build', build, onDone);
  }

  free(): void {
    const { built, derivation } = this;
    this.isFreed = true;
    if (!built || !derivation) return;
    this.built = undefined;
    this.rules.run('derive.free', () => derivation.free?.(built.value));
  }
}
