/** Finds state that a game keeps beside its room, by comparing the room with a copy made from its checkpoint. */
import { messageOf } from '../../transport/errors.js';
import type { Authority } from '../room/authority.js';
import type { EntityType } from '../schema/entity-type.js';

const ADVICE =
  'The rules depend on something that a checkpoint does not hold, such as a variable or a Map beside the room. Keep it in entities and jobs, or build it with derive.';

interface Moment {
  readonly entities: ReadonlyMap<number, { type: EntityType; values: readonly unknown[] }>;
  readonly terms: string;
}

export class MigrationCheck {
  /** The first difference that was found. */
  failure: Error | undefined;
  /** By tick, of whichever room has got there first. */
  private readonly ahead = new Map<number, Moment>();

  /** Call it after each tick of either room. */
  note(room: Authority, isCopy: boolean): void {
    const { tick } = room.entities;
    const [own, other] = [momentOf(room), this.ahead.get(tick)];
    if (!other) {
      this.ahead.set(tick, own);
      return;
    }
    this.ahead.delete(tick);
    const difference = isCopy ? differenceOf(other, own) : differenceOf(own, other);
    if (difference)
      this.failure ??= new Error(`After a migration, at tick ${tick}, ${difference}. ${ADVICE}`);
  }

  /** A rule has thrown in the copy. */
  readonly onError = (cause: unknown): void => {
    this.failure ??= new Error(`After a migration, ${messageOf(cause)}\n${ADVICE}`, { cause });
  };
}

function momentOf({ entities, terms }: Authority): Moment {
  const living = [...entities.existing()].filter(({ isDespawned }) => !isDespawned);
  return {
    entities: new Map(living.map(({ id, type, values }) => [id, { type, values: [...values] }])),
    terms: JSON.stringify({ isLocked: terms.isLocked, ...terms.published }),
  };
}

function differenceOf(original: Moment, copy: Moment): string | undefined {
  for (const [id, { type, values }] of original.entities) {
    const copied = copy.entities.get(id);
    if (copied?.type.name !== type.name) return `${type.name} ${id} is missing`;
    for (const { name, index, codec } of type.fields) {
      const [wanted, got] = [values[index], copied.values[index]];
      if (!codec.equals(wanted, got))
        return `${name} of ${type.name} ${id} is ${JSON.stringify(got)} and not ${JSON.stringify(wanted)}`;
    }
  }
  for (const [id, { type }] of copy.entities) {
    if (!original.entities.has(id)) return `there is a ${type.name} ${id} that would not have been`;
  }
  return copy.terms === original.terms
    ? undefined
    : `the room is ${copy.terms} and not ${original.terms}`;
}
