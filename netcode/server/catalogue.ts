/** The games that a server runs, and which of them can open a stored room. */
import type { Continuation } from '../cluster/leased-room.js';
import type { ServedGame } from '../cluster/store.js';
import type { Game } from '../game/define-game.js';
import type { Steps } from '../jobs/steps.js';
import { convert, likeness } from '../migration/convert.js';
import { describeDefinition, describedSchema } from '../migration/format/definition.js';
import { stateHashOf } from '../migration/format/encoding.js';
import { openInSteps } from '../migration/format/open.js';
import type { Checkpoint } from '../room/saved-room.js';

/** A definition with less than this in common with a retired one is another game's. */
const MIN_LIKENESS = 0.5;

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
      games.map(({ schema }) => [stateHashOf(schema), describeDefinition(schema)]),
    );
  }

  gameOf(definition: string): Game | undefined {
    return this.byDefinition.get(definition);
  }

  /** The game that is most like the one described, if it is like enough. */
  successorOf(description: string): Game | undefined {
    const old = describedSchema(description);
    const rated = this.games.map((game) => ({ game, share: likeness(old, game.schema) }));
    const [best] = rated.sort((a, b) => b.share - a.share);
    return best && best.share >= MIN_LIKENESS ? best.game : undefined;
  }

  *open({ record, records, description }: Continuation): Steps<[Game, Checkpoint]> {
    if (description === undefined) {
      const game = this.gameOf(record.definition) as Game;
      return [game, yield* openInSteps(game.schema, records)];
    }
    const game = this.successorOf(description) as Game;
    const old = yield* openInSteps(describedSchema(description), records, record.key);
    return [game, yield* convert(old, game.schema)];
  }
}
