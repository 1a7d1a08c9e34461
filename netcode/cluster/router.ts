/** Says which process of a cluster a client belongs on. If it is this one, the room is here by then. */
import { ConnectionError } from '../../transport/errors.js';
import type { Hello, Host, RoomListing } from '../../transport/handshake/signals.js';
import { CUT_OFF_MS, listingsOf, MAX_LISTED, roomNotFound } from '../relay/directory.js';
import type { Member } from './member.js';
import type { RoomMover } from './room-mover.js';
import type { Peer, RoomRecord } from './store.js';

/** To `url`, or else here. With `isClaimed`, a hosted room that is this process's now, and is yet to be opened. */
export type Route = { readonly url?: string; readonly isClaimed?: boolean };

const HERE: Route = {};

const notNow = (): ConnectionError =>
  new ConnectionError('unreachable', 'The room is moving to another process. Try again.');

const stranded = (): ConnectionError =>
  new ConnectionError(
    'unreachable',
    "The room's server has stopped. It goes on if its players come back.",
  );

export class Router {
  constructor(
    private readonly member: Member,
    private readonly mover: RoomMover,
  ) {}

  async route(signal: Hello | Host, network: string): Promise<Route> {
    const { token, room } = signal;
    await this.member.confirm();
    const isNew = token === undefined && (signal.type === 'host' || signal.create !== undefined);
    if (room !== undefined && !isNew) return this.toRoom(signal, room, network);
    if (token !== undefined) return HERE;
    return isNew ? this.toNewRoom(signal) : this.toAnyRoom(signal as Hello);
  }

  async listings(definition: string): Promise<RoomListing[]> {
    const { store } = this.member.options;
    const both = [false, true].map((hosted) => ask(store.list(definition, hosted, MAX_LISTED)));
    return listingsOf((await Promise.all(both)).flat());
  }

  private async toRoom(signal: Hello | Host, code: string, network: string): Promise<Route> {
    const { member, mover } = this;
    const { store, directory, leaseMs } = member.options;
    const isResuming = signal.token !== undefined;
    await mover.moving.get(code);
    if (isResuming && directory.peek(code)) return HERE;
    directory.assertNotGuessing(network, performance.now());
    const found = await ask(store.get(code));
    if (directory.peek(code)) return HERE;
    if (!found || found.room.isClosed) {
      // A store that has come back empty is filled again within a lease.
      if (!found && performance.now() - member.inTouchSinceMs < leaseMs) throw notNow();
      directory.countGuess(network, performance.now());
      if (!isResuming) throw roomNotFound();
      // A room that its player still hears is running, whatever the store has forgotten.
      const isHeard = signal.type === 'hello' && (signal.silentMs ?? CUT_OFF_MS) < CUT_OFF_MS;
      if (!found && isHeard) throw notNow();
      return HERE;
    }
    const { room, owner } = found;
    if (!owner || owner.id === member.id) return this.toUnownedRoom(signal, room);
    if (owner.isOverdue) throw notNow();
    return { url: owner.url };
  }

  /** A lease that has ended may mean only that its owner has lost the store, so a player must miss it too. */
  private async toUnownedRoom(signal: Hello | Host, room: RoomRecord): Promise<Route> {
    const { member, mover } = this;
    const { directory, stateHash } = member.options;
    const isPlayer = Boolean(signal.token) && room.seats.split(' ').includes(signal.token ?? '');
    const isMissed =
      signal.type === 'host'
        ? room.hosted && signal.token === room.key
        : !room.hosted && (room.owner === '' || (isPlayer && (signal.silentMs ?? 0) >= CUT_OFF_MS));
    if (!isMissed) throw stranded();

    if (member.isDraining || !(room.hosted || room.key === stateHash)) {
      const peer = mover.choose((other) => room.hosted || other.stateHash === room.key, 0);
      if (peer) return { url: peer.url };
    } else if (room.hosted) {
      if ((await ask(member.claim(room))) !== undefined) return { isClaimed: true };
    } else {
      await mover.adopt(room);
      if (directory.peek(room.code)) return HERE;
    }
    throw notNow();
  }

  private async toAnyRoom(hello: Hello): Promise<Route> {
    const { member } = this;
    const { store, definition } = member.options;
    // Where there are dedicated rooms, nobody is put on a stranger's page unasked.
    const isServed = [definition, ...member.peers.map((peer) => peer.definition)].includes(
      hello.definition,
    );
    const [fullest] = await ask(store.list(hello.definition, !isServed, 1));
    if (hello.isRedirected && !member.isDraining) return HERE;
    const found =
      fullest && fullest.players < fullest.maxPlayers
        ? await ask(store.get(fullest.code))
        : undefined;
    if (found?.owner && !found.owner.isDraining) {
      return found.owner.id === member.id ? HERE : { url: found.owner.url };
    }
    return isServed ? this.toNewRoom(hello) : HERE;
  }

  private async toNewRoom(signal: Hello | Host): Promise<Route> {
    const { member, mover } = this;
    // A room that the store cannot be told of could not be found.
    await ask(member.options.store.get(''));
    const suits = ({ definition }: Pick<Peer, 'definition'>): boolean =>
      signal.type === 'host' || definition === signal.definition;
    const mayStay = suits(member.options) && !member.isDraining;
    if (signal.isRedirected && !member.isDraining) return HERE;
    const peer = mover.choose(suits, 1, mayStay ? member.load : undefined);
    if (peer) return { url: peer.url };
    if (!member.isDraining) return HERE;
    // Any other can say that the page is out of date.
    const url = mover.choose(({ definition }) => definition !== '', 0)?.url;
    if (url !== undefined) return { url };
    throw new ConnectionError('server-closed', 'The server is shutting down. Try again soon.');
  }
}

function ask<Answer>(call: Promise<Answer>): Promise<Answer> {
  return call.catch(() => {
    throw new ConnectionError(
      'unreachable',
      "The server's room directory is down, so nobody can join for now. Try again soon.",
    );
  });
}
