/** Throw it in `onJoin`, `onCreate` or `authenticate` to refuse a player, who is told its message. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}
