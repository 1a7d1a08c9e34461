import type { Fields } from './field.js';
import type { Rules } from './rules.js';
import { type Records, Schema, type Shape } from './schema.js';
import type { Settings } from './settings.js';

type None = Record<never, never>;

export interface Game<S extends Shape = Shape> {
  readonly schema: Schema;
  readonly rules: Rules<S>;
  /** The same game with some settings changed. */
  with(settings: Partial<Settings>): Game<S>;
}

export interface GameDefinition<S extends Shape> {
  rules(rules: Rules<S>): Game<S>;
}

/** The types of a game, for code outside its definition: `Seen<ShapeOf<typeof game>, 'door'>`. */
export type ShapeOf<G> = G extends Game<infer S> | GameDefinition<infer S> ? S : never;

export function defineGame<
  Input extends Fields,
  Entities extends Shape['entities'],
  Avatar extends keyof Entities & string,
  Actions extends Records = None,
  ToRoom extends Records = None,
  ToClient extends Records = None,
  Jobs extends Records = None,
  Join extends Fields = None,
>(
  definition: Partial<Settings> & {
    readonly input: Input;
    readonly entities: Entities;
    /** The entity type that a player steers. */
    readonly avatar: Avatar;
    /** What `move` can do to others, with the fields of each action's arguments. */
    readonly actions?: Actions;
    readonly messages?: { readonly toRoom?: ToRoom; readonly toClient?: ToClient };
    /** What the room can schedule, with the fields of each job's arguments. */
    readonly jobs?: Jobs;
    /** What a player says about themselves when they join, such as a name. */
    readonly join?: Join;
  },
): GameDefinition<{
  input: Input;
  entities: Entities;
  avatar: Avatar;
  actions: Actions;
  toRoom: ToRoom;
  toClient: ToClient;
  jobs: Jobs;
  join: Join;
}> {
  const {
    input,
    entities,
    avatar,
    actions = {},
    messages = {},
    jobs = {},
    join = {},
    ...settings
  } = definition;
  const { toRoom = {}, toClient = {} } = messages;
  const shape: Shape = { input, entities, avatar, actions, toRoom, toClient, jobs, join };
  return { rules: (rules) => gameOf(shape, settings, rules) };
}

export function isGame(value: unknown): value is Game {
  return (value as Partial<Game> | undefined)?.schema instanceof Schema;
}

/** The netcode works on names and masks, and needs none of the game's own types. */
export function untyped<S extends Shape>(game: Game<S>): Game {
  if (!isGame(game)) {
    throw new TypeError('This is not a game. Pass the result of defineGame({ … }).rules({ … }).');
  }
  return game as unknown as Game;
}

function gameOf<S extends Shape>(
  shape: Shape,
  settings: Partial<Settings>,
  rules: Rules<S>,
): Game<S> {
  const schema = new Schema(shape, settings, Object.keys(rules.relevant ?? {}));
  for (const name of ['onJoin', 'move'] as const) {
    if (typeof rules[name] !== 'function')
      throw new TypeError(`The rules need a function ${name}.`);
  }
  for (const name of Object.keys(rules.actions ?? {})) schema.actions.named(name);
  for (const name of Object.keys(rules.messages ?? {})) schema.toRoom.named(name);
  for (const name of Object.keys(rules.jobs ?? {})) schema.jobs.named(name);
  return { schema, rules, with: (changes) => gameOf(shape, { ...settings, ...changes }, rules) };
}
