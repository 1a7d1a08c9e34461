/** The games that a server runs, and which of them can open a stored room. */
import type { Continuation } from '../cluster/leased-room.js';
import type { ServedGame } from '../cluster/store/store.js';
import type { Steps } from '../jobs/steps.js';
import { convert, likeness } from '../migration/convert.js';
import {
  type Description,
  describeDefinition,
  describedSchema,
} from '../migration/format/definition.js';
import { stateHashOf } from '../migration/format/encoding.js';
import { openInSteps } from '../migration/format/open.js';
import type { Checkpoint } from '../room/saved-room.js';
import type { Game } from '../schema/define-game.js';

/** A definition with less than this in common with a retired one is another game's. */
const MIN_LIKENESS = 0.5;

/** A definition as it is stored, with what tells it from the games that were served beside it. */
interface Entry extends Description {
  readonly version: Game['schema']['settings']['version'];
  /** The state hashes of all that process's games, and this one's place among them. */
  readonly served: readonly string[];
  readonly place: number;
  /** Another of them could be taken for it. */
  readonly hasTwin: boolean;
}

export class Catalogue {
  readonly served: readonly ServedGame[];
  /** By state hash. */
  readonly descriptions: Readonly<Record<string, string>>;
  private readonly byDefinition: ReadonlyMap<string, Game>;

  constructor(private readonly games: readonly Game[]) {
    this.byDefinition = new Map(games.map((game) => [game.schema.hash, game]));
    if (this.byDefinition.size < games.length) {
      throw new TypeError(
        'Two of the games have the same definition, so a page could not say which it wants. Give one a version.',
      );
    }
    this.served = games.map(({ schema }) => ({
      definition: schema.hash,
      stateHash: stateHashOf(schema),
      maxPlayers: schema.settings.maxPlayers,
    }));
    this.descriptions = Object.fromEntries(
      games.map(({ schema }, place) => [stateHashOf(schema), JSON.stringify(this.entryAt(place))]),
    );
  }

  gameOf(definition: string): Game | undefined {
    return this.byDefinition.get(definition);
  }

  /** The one game that is a later version of that described. None if there is doubt, as it would pay by the wrong rules. */
  successorOf(description: string): Game | undefined {
    const old: Entry = JSON.parse(description);
    const schema = describedSchema(old);
    const alike = this.games.filter(
      (game) =>
        !old.served.includes(stateHashOf(game.schema)) &&
        likeness(schema, game.schema) >= MIN_LIKENESS,
    );
    const only = (games: readonly Game[]): Game | undefined =>
      games.length === 1 ? games[0] : undefined;
    const isSameList = old.served.length === this.games.length;
    return (
      (old.hasTwin ? undefined : only(alike)) ??
      only(
        alike.filter(
          ({ schema: { settings } }) => old.version !== '' && settings.version === old.version,
        ),
      ) ??
      alike.find((game) => isSameList && game === this.games[old.place])
    );
  }

  *open({ record, records, description }: Continuation): Steps<[Game, Checkpoint]> {
    if (description === undefined) {
      const game = this.gameOf(record.definition) as Game;
      return [game, yield* openInSteps(game.schema, records)];
    }
    const game = this.successorOf(description) as Game;
    const old = yield* openInSteps(describedSchema(JSON.parse(description)), records, record.key);
    return [game, yield* convert(old, game.schema)];
  }

  private entryAt(place: number): Entry {
    const { schema } = this.games[place] as Game;
    const isTwin = (other: Game, at: number): boolean =>
      at !== place && likeness(schema, other.schema) >= MIN_LIKENESS;
    return {
      ...describeDefinition(schema),
      version: schema.settings.version,
      served: this.served.map(({ stateHash }) => stateHash),
      place,
      hasTwin: this.games.some(isTwin),
    };
  }
}
