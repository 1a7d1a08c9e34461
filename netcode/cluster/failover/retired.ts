/** Which of the definitions that no process serves are earlier versions of this one's games. */
import type { Member } from '../member.js';

/** One that is served beside this process's for longer than a deploy takes is another game, however alike. */
const SIDE_BY_SIDE_MS = 10 * 60_000;

export class RetiredDefinitions {
  /** By state hash. Null for one that is not ours to close. */
  private readonly descriptions = new Map<string, string | null>();
  private readonly sideBySide = new Map<string, { sinceMs: number; untilMs: number }>();

  constructor(private readonly member: Member) {}

  /** Call it after each beat. */
  notePeers(): void {
    const { member, sideBySide } = this;
    const untilMs = member.parts.clock();
    for (const { stateHash } of member.peers.flatMap(({ games }) => games))
      sideBySide.set(stateHash, {
        sinceMs: sideBySide.get(stateHash)?.sinceMs ?? untilMs,
        untilMs,
      });
  }

  isForeign(key: string): boolean {
    return this.descriptions.get(key) === null;
  }

  async descriptionOf(key: string): Promise<string | null> {
    const { store, dedicated, log } = this.member.parts;
    const { sinceMs = 0, untilMs = 0 } = this.sideBySide.get(key) ?? {};
    const text = this.descriptions.get(key) ?? (await store.description(key));
    const isOurs =
      text !== undefined && untilMs - sinceMs < SIDE_BY_SIDE_MS && dedicated?.succeeds(text);
    if (!isOurs && !this.isForeign(key))
      log.warn({ definition: key }, 'Rooms are waiting for a game that no process serves.');
    this.descriptions.set(key, isOurs ? text : null);
    return isOurs ? text : null;
  }
}
