/**
 * Chooses the process for a join that names no room. Joins that arrive together, at any process,
 * are on their way for a while before a room counts them. So the first leaves a plan in the store,
 * and each takes the next place in it.
 */
import type { Member } from './member.js';
import { digest, type Found, type Peer, servedBy, takesNewcomers } from './store/store.js';

/** Longer than a redirect and a handshake take. */
const PLAN = { keptMs: 1500, renewals: 8 };
const MAX_OPEN_ROOMS = 8;
/** So many go to one process in a row, where a refusal among them leaves no room short. */
const MIN_RUN = 16;

type Target = Pick<Peer, 'id' | 'url'>;

interface Plan {
  /** The free seats of the rooms that there are, the fullest first. */
  readonly open: readonly { readonly id: string; readonly seats: number }[];
  /** Then the processes that open new rooms, each for `run` players in turn. */
  readonly fresh: readonly string[];
  readonly run: number;
}

/** Undefined if no process has, or can open, a room for it. `terms` are digests. */
export async function chooseProcess(
  member: Member,
  definition: string,
  terms: readonly string[],
): Promise<Target | undefined> {
  const { store } = member.parts;
  const servers = [member.self, ...member.peers].filter((it) => servedBy(it, definition));
  const able = servers.filter(takesNewcomers).sort((a, b) => a.load - b.load);
  // Where there are dedicated rooms, nobody is put on a stranger's page unasked.
  const listed = await store.list(definition, servers.length === 0, terms, MAX_OPEN_ROOMS);
  const open = listed.filter(
    ({ room, owner }) => room.players < room.maxPlayers && takesNewcomers(owner),
  );
  const size = (able[0] && servedBy(able[0], definition)?.maxPlayers) ?? 1;
  const own: Plan = {
    open: open.map(({ room, owner }) => ({ id: owner.id, seats: room.maxPlayers - room.players })),
    fresh: able.map(({ id }) => id),
    run: Math.ceil(MIN_RUN / size) * size,
  };

  const key = `plan:${digest(JSON.stringify([definition, terms]))}`;
  const { value, uses } = await store.share(key, JSON.stringify(own), PLAN);
  const planned = placeIn(JSON.parse(value), uses - 1);
  const living: Target[] = [...open.map(({ owner }: Required<Found>) => owner), ...able];
  return living.find(({ id }) => id === planned) ?? living[0];
}

function placeIn({ open, fresh, run }: Plan, place: number): string | undefined {
  let left = place;
  for (const { id, seats } of open) {
    if (left < seats) return id;
    left -= seats;
  }
  return fresh[Math.floor(left / run) % fresh.length];
}
