/** Chooses among the other processes: one for a room or a player, and those that clients are told of. */
import type { Member } from './member.js';
import { type Peer, servedBy } from './store/store.js';

const MAX_ADDRESSES = 3;

export class Peers {
  /** How many players have been sent to each since its load was read. */
  private readonly sent = new WeakMap<Peer, number>();
  /** By definition: what its rooms' clients were told last. */
  private announced = new Map<string, readonly string[]>();

  constructor(private readonly member: Member) {}

  /**
   * The least loaded that suits, if it has less than `ownLoad`, and one that is full only if all
   * are. It is counted as taking `players` more.
   */
  choose(
    suits: (peer: Peer) => boolean,
    players: number,
    ownLoad = Number.POSITIVE_INFINITY,
  ): Peer | undefined {
    const loadOf = (peer: Peer): number => peer.load + (this.sent.get(peer) ?? 0);
    const [least] = this.member.peers
      .filter(suits)
      .sort((a, b) => Number(a.isFull) - Number(b.isFull) || loadOf(a) - loadOf(b));
    if (!least || loadOf(least) >= ownLoad) return undefined;
    this.sent.set(least, (this.sent.get(least) ?? 0) + players);
    return least;
  }

  /** Those that run the game first, and then those that were named before, so that the list seldom changes. */
  addressesFor(definition: string): string[] {
    const before = this.announced.get(definition) ?? [];
    const rank = (peer: Peer): number =>
      2 * Number(!servedBy(peer, definition)) + Number(!before.includes(peer.url));
    const nearest = this.member.peers.toSorted((a, b) => rank(a) - rank(b));
    return nearest.slice(0, MAX_ADDRESSES).map(({ url }) => url);
  }

  /** Tells the clients of each room whose list has changed. */
  announce(): void {
    const lists = new Map<string, readonly string[]>();
    for (const room of this.member.parts.directory.rooms) {
      const list = lists.get(room.definition) ?? this.addressesFor(room.definition);
      const before = this.announced.get(room.definition) ?? [];
      lists.set(room.definition, list);
      if (list.some((url) => !before.includes(url))) room.announce(list);
    }
    this.announced = lists;
  }
}
