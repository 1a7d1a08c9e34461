/** The front door: reads each socket's first signal, checks who it is, and sends it where it belongs. */

import { expired, hostLeft, refusalFor, serverFull, shutDown } from '../../transport/errors.js';
import { PendingSockets } from '../../transport/handshake/pending-sockets.js';
import { pick } from '../../transport/handshake/shapes.js';
import {
  checkOpening,
  decodeSignal,
  redirect,
  refuse,
  sendSignal,
} from '../../transport/handshake/signals.js';
import type { Socket } from '../../transport/links/link.js';
import type { Service, Visitor } from '../../transport/listener/ports.js';
import { networkOf } from '../../transport/listener/visitors.js';
import { Upkeep } from '../../transport/upkeep.js';
import type { JobQueue } from '../jobs/job-queue.js';
import { ConnectionError } from '../protocol/errors.js';
import { decodeHostSignal, type Host } from '../protocol/signals/hosting.js';
import { decodeIdentitySignal, type Identified } from '../protocol/signals/identity.js';
import { JOIN_REQUEST, type JoinRequest, plainCode } from '../protocol/signals/join.js';
import { decodeListSignal, type List, type Listed, termsOf } from '../protocol/signals/listing.js';
import type { Identity } from '../room/seats/identity.js';
import type { Game } from '../schema/define-game.js';
import { type Authenticate, identify } from './authentication.js';
import { type Directory, type ListedRoom, listingsOf } from './directory.js';
import { dismiss, HostedRoom } from './hosting/hosted-room.js';
import type { HostedRooms } from './hosting/hosted-rooms.js';
import type { Party } from './hosting/splice.js';
import type { Join, Route, Routing } from './routing.js';

/** The rooms that run in this process. */
export interface DedicatedRooms {
  readonly isIdle: boolean;
  gameOf(definition: string): Game | undefined;
  /** Whether it has, or lately had, the connection with that token. */
  knows(token: string | undefined): boolean;
  /** Resumes a connection, or seats a player in `room` or a new one. Returns the refusal, if any. */
  admit(
    party: Party,
    join: Join,
    identity: Identity,
    room: ListedRoom | undefined,
  ): ConnectionError | undefined;
  close(): void;
  abort(): void;
}

export interface GatewayOptions {
  readonly jobs: JobQueue;
  readonly directory: Directory;
  readonly maxHandshakes: number;
  readonly hosted: HostedRooms;
  readonly takesHosts: boolean;
  readonly dedicated: DedicatedRooms | undefined;
  readonly cluster: Routing | undefined;
  /** `admit` resolves once the process has room for a newcomer, and otherwise rejects. */
  readonly headroom: { admit(): Promise<void> };
  readonly authenticate: Authenticate | undefined;
  readonly clock: () => number;
  onRefused: NonNullable<Service['onRefused']>;
  onError(error: unknown): void;
}

export class Gateway implements Service {
  private readonly pending: PendingSockets;
  private readonly deadlines: Upkeep;

  constructor(private readonly options: GatewayOptions) {
    this.pending = new PendingSockets(options.maxHandshakes);
    this.deadlines = new Upkeep(options.jobs, this.pending);
  }

  get isIdle(): boolean {
    const { hosted, dedicated } = this.options;
    return this.pending.size + hosted.size === 0 && (dedicated?.isIdle ?? true);
  }

  accept(socket: Socket, visitor: Visitor, nowMs: number): void {
    const isIn = this.pending.add(socket, nowMs, (text) =>
      this.greet({ socket, visitor }, text).catch((error: unknown) => {
        const refusal = refusalFor(error, this.options.onError);
        this.onRefused(refusal, visitor);
        this.pending.remove(socket);
        refuse(socket, refusal, true);
      }),
    );
    if (isIn) this.deadlines.reschedule();
    else this.onRefused(serverFull(), visitor);
  }

  onRefused(error: ConnectionError, who: Pick<Visitor, 'address' | 'origin'>): void {
    this.options.onRefused(error, who);
  }

  close(): void {
    this.pending.close(shutDown());
    this.options.hosted.close(shutDown());
    this.options.dedicated?.close();
  }

  abort(): void {
    this.options.dedicated?.abort();
  }

  private async greet({ socket, visitor }: Party, text: string): Promise<void> {
    const { cluster } = this.options;
    if (cluster && decodeIdentitySignal(text)?.type === 'identify') {
      sendSignal<Identified>(socket, { type: 'identity', id: cluster.processId });
      this.pending.remove(socket);
      return socket.close();
    }
    const signal = firstSignalIn(text);
    checkOpening(signal);
    const addresses = cluster?.addressesFor(signal.definition);
    const party = { socket, visitor: { ...visitor, addresses } };
    if (signal.type === 'list') await this.list(party, signal);
    else if (signal.type === 'host') await this.host(party, signal);
    else await this.join(party, signal);
  }

  private async list({ socket, visitor }: Party, list: List): Promise<void> {
    const { cluster, directory } = this.options;
    const terms = termsOf(list.match);
    await this.identify(list, visitor);
    const rooms = await cluster?.listings(list.definition, terms);
    if (!this.pending.remove(socket)) return;
    for (const room of [...listingsOf(rooms ?? directory.list(list.definition, terms)), undefined])
      sendSignal<Listed>(socket, { type: 'listed', room });
    socket.close();
  }

  private async host(party: Party, host: Host): Promise<void> {
    if (!this.options.takesHosts)
      throw new ConnectionError(
        'refused',
        'This server relays for no hosts. Join one of its rooms.',
      );
    const { route, identity } = await this.routeAndIdentify(host, party.visitor);
    if (route.url === undefined && host.token === undefined) await this.options.headroom.admit();
    const { hosted, clock } = this.options;
    const network = networkOf(party.visitor.address);
    if (
      route.url === undefined &&
      !route.isDeposed &&
      hosted.wouldReopen(host, route, network, clock())
    )
      await this.identify(host, party.visitor);
    if (!this.pending.remove(party.socket)) return;
    if (route.url !== undefined) redirect(party.socket, route.url);
    else if (route.isDeposed) dismiss(party.socket);
    else hosted.host(party, host, identity.account, route, clock());
  }

  private async join(party: Party, given: Join): Promise<void> {
    const { cluster, dedicated, hosted, clock } = this.options;
    const vouched = given.pass === undefined ? undefined : await cluster?.redeem(given.pass);
    const join = { ...given, request: vouched?.request ?? given.request };
    let { route, identity } = await this.routeAndIdentify(join, party.visitor, vouched?.identity);
    const { definition, request } = join;
    const mayHaveSeat = identity.account !== undefined && isOpenJoin(request) && !vouched;
    if (cluster && mayHaveSeat && route.url === undefined && !this.heldRoom(join, identity))
      route = await cluster.routeToSeat(definition, { request, identity });
    const isNewcomer = join.token === undefined && request.seat === undefined;
    if (route.url === undefined && isNewcomer && !this.heldRoom(join, identity))
      await this.options.headroom.admit();
    if (!this.pending.remove(party.socket)) return;
    if (route.url !== undefined) return redirect(party.socket, route.url, route.pass);

    const room = this.roomFor(join, identity, networkOf(party.visitor.address));
    if (room instanceof HostedRoom) {
      hosted.invite(room, party, join, identity.account, clock());
    } else if (dedicated) {
      const refusal = dedicated.admit(party, join, identity, room);
      if (refusal) this.onRefused(refusal, party.visitor);
    } else {
      const message =
        'This relay runs no rooms of its own, and no host has a seat. Join by code, or host a game.';
      throw new ConnectionError('room-not-found', message);
    }
  }

  /** Only the process that will seat a client asks who it is, as credentials may be good just once. */
  private async routeAndIdentify(
    signal: Join | Host,
    visitor: Visitor,
    known?: Identity,
  ): Promise<{ route: Route; identity: Identity }> {
    const { cluster } = this.options;
    const network = networkOf(visitor.address);
    const findRoute = async (): Promise<Route> => (await cluster?.route(signal, network)) ?? {};
    const route = await findRoute();
    // A token is proof of an earlier admission.
    if (known || route.url !== undefined || signal.token !== undefined)
      return { route, identity: known ?? {} };
    // A page whose seat has gone joins anew, and needs its credentials for that.
    if (signal.type === 'hello' && signal.request.seat !== undefined)
      this.claimedRoom(signal, network);
    const identity = await this.identify(signal, visitor);
    return { route: cluster?.isDraining ? await findRoute() : route, identity };
  }

  private async identify(signal: Join | Host | List, visitor: Visitor): Promise<Identity> {
    const { authenticate, dedicated } = this.options;
    if (!authenticate) return {};
    const { room, create, match }: JoinRequest =
      signal.type === 'hello' ? signal.request : signal.type === 'list' ? signal : {};
    return identify(authenticate, {
      purpose: signal.type === 'hello' ? 'join' : signal.type,
      credentials: signal.credentials,
      address: visitor.address,
      origin: visitor.origin,
      game: dedicated?.gameOf(signal.definition),
      room,
      match,
      create,
    });
  }

  /** Undefined for a dedicated room that is yet to be opened, or a connection that is resumed. */
  private roomFor(join: Join, identity: Identity, network: string): ListedRoom | undefined {
    const { directory, dedicated, clock } = this.options;
    const { room: code, seat, create } = join.request;
    if (dedicated?.knows(join.token)) return undefined;
    if (join.token !== undefined || seat !== undefined) return this.claimedRoom(join, network);
    if (create) return undefined;
    if (code !== undefined) return directory.find(code, network, clock());
    const hasSeat = (room: ListedRoom): boolean =>
      room.players < room.maxPlayers && this.isOfItsKind(room);
    const rooms = (): ListedRoom[] => directory.list(join.definition, termsOf(join.request.match));
    return this.heldRoom(join, identity) ?? rooms().find(hasSeat);
  }

  private claimedRoom(join: Join, network: string): ListedRoom {
    const { directory, dedicated, hosted, clock } = this.options;
    const { room: code, seat = '' } = join.request;
    const room = directory.peek(code);
    if (room && (room instanceof HostedRoom ? room.honours(join) : room.seats.includes(seat)))
      return room;
    hosted.refuseGuesser(network, clock());
    throw hosted.refusalOf(join) ?? (dedicated ? expired() : hostLeft());
  }

  /** The room in which this account has a seat whose connection has died. */
  private heldRoom({ definition, request }: Join, { account }: Identity): ListedRoom | undefined {
    if (account === undefined) return undefined;
    const rooms = this.options.directory.matching(definition, termsOf(request.match));
    return rooms.find((room) => room.reclaimableBy.includes(account));
  }

  /** Where there are dedicated rooms, nobody is put on a stranger's page unasked. */
  private isOfItsKind({ hosted }: ListedRoom): boolean {
    return hosted === !this.options.dedicated;
  }
}

function isOpenJoin({ room, create, seat }: JoinRequest): boolean {
  return room === undefined && !create && seat === undefined;
}

function firstSignalIn(text: string): Join | Host | List {
  const signal = decodeSignal(text) ?? decodeHostSignal(text) ?? decodeListSignal(text);
  if (signal?.type === 'host' || signal?.type === 'list') return signal;
  const request = signal?.type === 'hello' && pick<JoinRequest>(JOIN_REQUEST, signal.request ?? {});
  if (!request) throw new ConnectionError('bad-peer', 'Expected a hello.');
  // `authenticate` must see the code that is looked up.
  const room = request.room === undefined ? undefined : plainCode(request.room);
  return { ...signal, request: { ...request, room, account: undefined } };
}
