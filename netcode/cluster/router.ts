/** Says which process of a cluster a client belongs on. If it is this one, the room is here by then. */
import { newToken } from '../../transport/handshake/token.js';
import { ConnectionError, closedAs, roomNotFound } from '../protocol/errors.js';
import type { Host } from '../protocol/signals/hosting.js';
import { type Listing, termsOf } from '../protocol/signals/listing.js';
import { MAX_LISTED } from '../relay/directory.js';
import { SeatSecret } from '../relay/hosting/seat-secret.js';
import { isCutOff, type Join, type Route, type Routing, type Vouched } from '../relay/routing.js';
import type { TakeOver } from './failover/take-over.js';
import { chooseProcess } from './matchmaker.js';
import type { Member } from './member.js';
import type { Moves } from './moves.js';
import type { Peers } from './peers.js';
import {
  digest,
  holds,
  type Process,
  type RoomRecord,
  servedBy,
  takesNewcomers,
} from './store/store.js';

const HERE: Route = {};
const PASS = { keptMs: 10_000, renewals: 0 };

const notNow = (): ConnectionError =>
  new ConnectionError('unreachable', 'The room is moving to another process. Try again.');

export class Router implements Routing {
  constructor(
    private readonly member: Member,
    private readonly moves: Moves,
    private readonly peers: Peers,
    private readonly takeOver: TakeOver,
  ) {}

  get processId(): string {
    return this.member.id;
  }

  get isDraining(): boolean {
    return this.member.isDraining;
  }

  addressesFor(definition: string): string[] {
    return this.peers.addressesFor(definition);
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
    const { store } = this.member.parts;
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
    const { value, uses } = await ask(this.member.parts.store.share(passKey(pass), '', PASS));
    return value !== '' && uses === 2 ? JSON.parse(value) : undefined;
  }

  async listings(definition: string, terms: readonly string[]): Promise<Listing[]> {
    const { store } = this.member.parts;
    const both = [false, true].map((hosted) =>
      ask(store.list(definition, hosted, terms.map(digest), MAX_LISTED)),
    );
    const found = (await Promise.all(both)).flat();
    return found.map(({ room }) => ({ ...room, ...JSON.parse(room.shown) }));
  }

  private async toRoom(signal: Join | Host, code: string, network: string): Promise<Route> {
    const { member } = this;
    const { store, directory, leaseMs, clock } = member.parts;
    const hasProof = (signal.type === 'host' ? signal.token : signal.request.seat) !== undefined;
    await this.moves.finished(code);
    if (hasProof && directory.peek(code)) return HERE;
    const found = await ask(store.get(code));
    // A crowd that dials too early after a restart must not lock itself out. A host whose code is
    // not known is asked for its proof next.
    const isOwn = found ? isProven(signal, found.room) : signal.type === 'host';
    if (!isOwn) directory.assertNotGuessing(network, clock());
    if (directory.peek(code)) return HERE;
    // A store that has come back empty is filled again within a lease.
    if (!found && clock() - member.inTouchSinceMs < leaseMs) throw notNow();
    // A lone host that was suspended finds its room ended, and may have the code back.
    const isReopened = found?.room.isClosed && signal.type === 'host' && isOwn;
    if (!found || (found.room.isClosed && !isReopened)) {
      if (!isOwn) directory.countGuess(network, clock());
      if (!hasProof) throw roomNotFound();
      return toNoRoom(signal, found?.room);
    }
    const { owner } = found;
    if (owner && owner.id !== member.id && !isReopened) {
      if (owner.isOverdue) throw notNow();
      return { url: owner.url };
    }
    const route = await ask(this.takeOver.route(signal, found));
    if (route || directory.peek(code)) return route ?? HERE;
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
    const { member, peers } = this;
    // A room that the store cannot be told of could not be found.
    await ask(member.parts.store.get(''));
    const suits = (process: Process): boolean =>
      takesNewcomers(process) &&
      (signal.type === 'host'
        ? process.takesHosts
        : servedBy(process, signal.definition) !== undefined);
    if (signal.isRedirected && !member.isDraining) return HERE;
    const peer = peers.choose(suits, 1, suits(member.self) ? member.load : undefined);
    if (peer) return { url: peer.url };
    if (!member.isDraining) return HERE;
    // Any other can say that the page is out of date.
    const url = peers.choose(({ games }) => games.length > 0, 0)?.url;
    if (url !== undefined) return { url };
    throw new ConnectionError('server-closed', 'The server is shutting down. Try again soon.');
  }
}

/** Whether it has a secret of that room, and so has not guessed its code. */
function isProven(signal: Join | Host, { hosted, key, seats }: RoomRecord): boolean {
  if (signal.type === 'host') return hosted && signal.token === key;
  const { seat = '' } = signal.request;
  return holds(seats, [hosted ? (SeatSecret.parse(seat)?.digest ?? '') : seat]);
}

/** For one who claims a place in a room that has closed, or that the store does not know. */
function toNoRoom(signal: Join | Host, closed: RoomRecord | undefined): Route {
  if (signal.type === 'host') return { isDeposed: closed !== undefined };
  if (closed?.closeReason && closed.closeReason !== 'empty') throw closedAs(closed.closeReason);
  // A room that its player still hears is running, whatever the store has forgotten.
  if (!closed && !isCutOff(signal)) throw notNow();
  return HERE;
}

const passKey = (pass: string): string => `pass:${digest(pass)}`;

function ask<Answer>(call: Promise<Answer>): Promise<Answer> {
  return call.catch((error: unknown) => {
    if (error instanceof ConnectionError) throw error;
    throw new ConnectionError(
      'unreachable',
      "The server's room directory is down, so nobody can join for now. Try again soon.",
    );
  });
}
