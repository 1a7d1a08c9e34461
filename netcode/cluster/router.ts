/** Says which process of a cluster a client belongs on. If it is this one, the room is here by then. */
import { newToken } from '../../transport/handshake/token.js';
import { ConnectionError, roomNotFound } from '../protocol/errors.js';
import type { Host } from '../protocol/hosting.js';
import { type Listing, termsOf } from '../protocol/listing.js';
import { MAX_LISTED } from '../relay/directory.js';
import { isCutOff, type Join, type Route, type Routing, type Vouched } from '../relay/routing.js';
import { chooseProcess } from './matchmaker.js';
import type { Member } from './member.js';
import type { RoomMover } from './room-mover.js';
import { canContinue, digest, holds, type Peer, type RoomRecord, servedBy } from './store.js';

const HERE: Route = {};
const MAX_ADDRESSES = 3;
const PASS = { keptMs: 10_000, renewals: 0 };

const notNow = (): ConnectionError =>
  new ConnectionError('unreachable', 'The room is moving to another process. Try again.');

const stranded = (): ConnectionError =>
  new ConnectionError(
    'unreachable',
    "The room's server has stopped. It goes on if its players come back.",
  );

export class Router implements Routing {
  constructor(
    private readonly member: Member,
    private readonly mover: RoomMover,
  ) {}

  get isDraining(): boolean {
    return this.member.isDraining;
  }

  addressesFor(definition: string): string[] {
    const rank = (peer: Peer): number => Number(!servedBy(peer, definition));
    const nearest = this.member.peers.toSorted((a, b) => rank(a) - rank(b));
    return nearest.slice(0, MAX_ADDRESSES).map(({ url }) => url);
  }

  async route(signal: Join | Host, network: string): Promise<Route> {
    const { token } = signal;
    const { room, create } = signal.type === 'host' ? { ...signal, create: {} } : signal.request;
    await this.member.confirm();
    const isNew = token === undefined && create !== undefined;
    if (room !== undefined && !isNew) return this.toRoom(signal, room, network);
    if (token !== undefined) return HERE;
    return isNew ? this.toNewRoom(signal) : this.toAnyRoom(signal as Join);
  }

  async routeToSeat(definition: string, vouched: Vouched): Promise<Route> {
    const { store } = this.member.options;
    const account = digest(vouched.identity.account ?? '');
    const { room, owner } = (await ask(store.findSeat(definition, account))) ?? {};
    const isHeld =
      room &&
      holds(room.reclaimableBy, [account]) &&
      holds(room.terms, termsOf(vouched.request.match).map(digest));
    if (!isHeld || !owner || owner.isOverdue || owner.id === this.member.id) return HERE;
    const pass = newToken();
    await ask(store.share(passKey(pass), JSON.stringify(vouched), PASS));
    return { url: owner.url, pass };
  }

  async redeem(pass: string): Promise<Vouched | undefined> {
    const { value, uses } = await ask(this.member.options.store.share(passKey(pass), '', PASS));
    return value !== '' && uses === 2 ? JSON.parse(value) : undefined;
  }

  async listings(definition: string, terms: readonly string[]): Promise<Listing[]> {
    const { store } = this.member.options;
    const both = [false, true].map((hosted) =>
      ask(store.list(definition, hosted, terms.map(digest), MAX_LISTED)),
    );
    const found = (await Promise.all(both)).flat();
    return found.map(({ room }) => ({ ...room, ...JSON.parse(room.shown) }));
  }

  private async toRoom(signal: Join | Host, code: string, network: string): Promise<Route> {
    const { member, mover } = this;
    const { store, directory, leaseMs } = member.options;
    const hasProof = (signal.type === 'host' ? signal.token : signal.request.seat) !== undefined;
    await mover.moving.get(code);
    if (hasProof && directory.peek(code)) return HERE;
    directory.assertNotGuessing(network, performance.now());
    const found = await ask(store.get(code));
    if (directory.peek(code)) return HERE;
    if (!found || found.room.isClosed) {
      // A store that has come back empty is filled again within a lease.
      if (!found && performance.now() - member.inTouchSinceMs < leaseMs) throw notNow();
      directory.countGuess(network, performance.now());
      if (!hasProof) throw roomNotFound();
      // A room that its player still hears is running, whatever the store has forgotten.
      if (!found && signal.type === 'hello' && !isCutOff(signal)) throw notNow();
      return HERE;
    }
    const { room, owner } = found;
    if (!owner || owner.id === member.id) return this.toUnownedRoom(signal, room);
    if (owner.isOverdue) throw notNow();
    return { url: owner.url };
  }

  /** A lease that has ended may mean only that its owner has lost the store, so a player must miss it too. */
  private async toUnownedRoom(signal: Join | Host, room: RoomRecord): Promise<Route> {
    const { member, mover } = this;
    const missesIt = (join: Join): boolean =>
      isCutOff(join) && holds(room.seats, [join.request.seat ?? '']);
    const isMissed =
      signal.type === 'host'
        ? room.hosted && signal.token === room.key
        : !room.hosted && (room.owner === '' || missesIt(signal));
    if (!isMissed) throw stranded();

    if (member.isDraining || !canContinue(member.self, room)) {
      const peer = mover.choose((other) => canContinue(other, room), 0);
      if (peer) return { url: peer.url };
    } else if (room.hosted) {
      if ((await ask(member.claim(room))) !== undefined) return { isClaimed: true };
    } else {
      await mover.adopt(room);
      if (member.options.directory.peek(room.code)) return HERE;
    }
    throw notNow();
  }

  private async toAnyRoom(join: Join): Promise<Route> {
    const { member } = this;
    if (join.isRedirected && !member.isDraining) return HERE;
    const terms = termsOf(join.request.match).map(digest);
    const target = await ask(chooseProcess(member, join.definition, terms));
    if (target) return target.id === member.id ? HERE : { url: target.url };
    return servedBy(member.self, join.definition) ? this.toNewRoom(join) : HERE;
  }

  private async toNewRoom(signal: Join | Host): Promise<Route> {
    const { member, mover } = this;
    // A room that the store cannot be told of could not be found.
    await ask(member.options.store.get(''));
    const suits = (process: Pick<Peer, 'games'>): boolean =>
      signal.type === 'host' || servedBy(process, signal.definition) !== undefined;
    const mayStay = suits(member.options) && !member.isDraining;
    if (signal.isRedirected && !member.isDraining) return HERE;
    const peer = mover.choose(suits, 1, mayStay ? member.load : undefined);
    if (peer) return { url: peer.url };
    if (!member.isDraining) return HERE;
    // Any other can say that the page is out of date.
    const url = mover.choose(({ games }) => games.length > 0, 0)?.url;
    if (url !== undefined) return { url };
    throw new ConnectionError('server-closed', 'The server is shutting down. Try again soon.');
  }
}

const passKey = (pass: string): string => `pass:${digest(pass)}`;

function ask<Answer>(call: Promise<Answer>): Promise<Answer> {
  return call.catch(() => {
    throw new ConnectionError(
      'unreachable',
      "The server's room directory is down, so nobody can join for now. Try again soon.",
    );
  });
}
