/** The front door: reads each socket's first signal, checks who it is, and sends it where it belongs. */
import { ConnectionError, hostLeft } from '../../transport/errors.js';
import {
  type Acceptor,
  expired,
  type OnConnection,
  refusalFor,
  shutDown,
} from '../../transport/handshake/acceptor.js';
import { Lobby, serverFull } from '../../transport/handshake/pending-sockets.js';
import {
  checkOpening,
  type Hello,
  type Host,
  type List,
  type RoomSettings,
  redirect,
  refuse,
  type Signal,
  sendSignal,
} from '../../transport/handshake/signals.js';
import type { Socket } from '../../transport/links/link.js';
import type { Service, Visitor } from '../../transport/ports.js';
import { networkOf } from '../../transport/visitors.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Member } from '../cluster/member.js';
import type { Route } from '../cluster/router.js';
import type { RoomRecord } from '../cluster/store.js';
import type { Records } from '../migration/format/records.js';
import { ShelfSpace } from './checkpoint-store.js';
import { type Directory, type ListedRoom, listingsOf } from './directory.js';
import { HostedRoom, type HostedRoomOwner } from './hosted-room.js';
import { AddressRates, type RelayLimits, tooMany } from './limits.js';
import type { Party } from './splice.js';

const MAX_ACCOUNT_LENGTH = 256;
/** From one address to one hosted room. Each makes the host open a socket. */
const INVITATIONS = { perSecond: 5, burst: 200 };

export interface AuthenticationRequest {
  readonly purpose: 'join' | 'host' | 'list';
  /** What the client passed as `credentials`. */
  readonly credentials: string | undefined;
  readonly address: string;
  readonly origin: string | undefined;
  /** The code that it asks for, in capitals. Without one it may be put in any public room. */
  readonly room: string | undefined;
  /** It asks for a new dedicated room. */
  readonly create: RoomSettings | undefined;
}

/** `true` admits; so does a name, which becomes `player.account`. Anything else, or a throw, refuses. */
export type Authenticate = (request: AuthenticationRequest) => unknown;

/** The rooms that run in this process. */
export interface DedicatedRooms {
  readonly definition: string;
  readonly stateHash: string;
  readonly acceptor: Acceptor;
  member: Member | undefined;
  /** Throws a `CheckpointError` if the records will not do. */
  continueRoom(room: RoomRecord, epoch: number, records: Records): void;
  /** Seats a player in `room`, or without one in a new room. */
  seating(room: ListedRoom | undefined, network: string): OnConnection;
}

export interface GatewayOptions {
  readonly directory: Directory;
  readonly limits: RelayLimits;
  readonly dedicated: DedicatedRooms | undefined;
  readonly cluster: Cluster | undefined;
  readonly authenticate: Authenticate | undefined;
  readonly clock: () => number;
  onRefused: NonNullable<Service['onRefused']>;
  onForwarded(bytes: number): void;
  onError(error: unknown): void;
}

export class Gateway implements Service, HostedRoomOwner {
  readonly forwardedBytesPerSecond: number;
  readonly tickets = new Map<string, HostedRoom>();
  readonly shelfSpace: ShelfSpace;
  private readonly hosted = new Set<HostedRoom>();
  private readonly lobby: Lobby;
  private readonly invitations = new AddressRates(INVITATIONS.perSecond, INVITATIONS.burst);

  constructor(private readonly options: GatewayOptions) {
    this.lobby = new Lobby(options.limits.maxHandshakes);
    this.shelfSpace = new ShelfSpace(options.limits.maxCheckpointBytes);
    this.forwardedBytesPerSecond = options.limits.forwardedBytesPerSecond;
  }

  get isIdle(): boolean {
    return (
      this.lobby.size + this.hosted.size === 0 && (this.options.dedicated?.acceptor.isIdle ?? true)
    );
  }

  get guests(): number {
    let guests = 0;
    for (const room of this.hosted) guests += room.guests;
    return guests;
  }

  accept(socket: Socket, visitor: Visitor, nowMs: number): void {
    const isIn = this.lobby.enter(socket, nowMs, (signal) =>
      this.route(
        { socket, visitor: { ...visitor, doors: this.options.cluster?.member.doors } },
        withPlainCode(signal),
      ).catch((error: unknown) => {
        const refusal = refusalFor(error, this.options.onError);
        this.onRefused(refusal, visitor);
        this.lobby.leave(socket);
        refuse(socket, refusal, true);
      }),
    );
    if (!isIn) this.onRefused(serverFull(), visitor);
  }

  onRefused(error: ConnectionError, who: Pick<Visitor, 'address' | 'origin'>): void {
    this.options.onRefused(error, who);
  }

  update(nowMs: number): void {
    this.lobby.update(nowMs);
    for (const room of this.hosted) room.update(nowMs);
    this.options.dedicated?.acceptor.update(nowMs);
  }

  close(nowMs: number): void {
    this.lobby.close(shutDown());
    for (const room of this.hosted) room.close(shutDown());
    this.options.dedicated?.acceptor.close(nowMs);
  }

  abort(): void {
    this.options.dedicated?.acceptor.abort();
  }

  onForwarded(bytes: number): void {
    this.options.onForwarded(bytes);
  }

  onClosed(room: HostedRoom): void {
    if (this.hosted.delete(room)) this.options.directory.remove(room);
  }

  private async route(party: Party, signal: Signal | undefined): Promise<void> {
    const { socket, visitor } = party;
    if (signal?.type === 'attach') {
      const room = this.tickets.get(signal.ticket);
      if (!room) throw new ConnectionError('refused', 'No guest is waiting with that ticket.');
      this.lobby.leave(socket);
      room.attach(signal.ticket, party, this.options.clock());
      return;
    }
    if (signal?.type !== 'hello' && signal?.type !== 'host' && signal?.type !== 'list') {
      throw new ConnectionError('bad-peer', 'Expected a hello.');
    }
    checkOpening(signal);
    // A token is proof of an earlier admission.
    const isResuming = signal.type !== 'list' && signal.token !== undefined;
    const { cluster, directory, clock } = this.options;
    const findRoute = async (): Promise<Route> =>
      (signal.type !== 'list' &&
        (await cluster?.router.route(signal, networkOf(visitor.address)))) ||
      {};
    // Only the process that will seat a client asks who it is, as credentials may be good just once.
    let route = await findRoute();
    const mustAsk = !isResuming && route.url === undefined;
    const account = mustAsk ? await this.authenticate(signal, visitor) : undefined;
    if (mustAsk && cluster?.member.isDraining) route = await findRoute();
    const listings = signal.type === 'list' && (await cluster?.router.listings(signal.definition));
    if (!this.lobby.leave(socket)) return;

    if (route.url !== undefined) {
      redirect(socket, route.url);
    } else if (signal.type === 'host') {
      this.host(party, signal, account, route, clock());
    } else if (signal.type === 'hello') {
      this.join(party, { ...signal, account, credentials: undefined }, clock());
    } else {
      const rooms = listings || listingsOf(directory.list(signal.definition));
      sendSignal(socket, { type: 'rooms', rooms });
      socket.close();
    }
  }

  private async authenticate(
    signal: Hello | Host | List,
    { address, origin }: Visitor,
  ): Promise<string | undefined> {
    const { authenticate } = this.options;
    if (!authenticate) return undefined;
    const purpose = signal.type === 'hello' ? 'join' : signal.type;
    const { room, create } = signal as Partial<Hello>;
    const verdict = await authenticate({
      purpose,
      credentials: signal.credentials,
      address,
      origin,
      room,
      create,
    });
    if (verdict === true) return undefined;
    if (typeof verdict !== 'string' || verdict === '') {
      throw new ConnectionError('refused', 'The server did not accept these credentials.');
    }
    if (verdict.length <= MAX_ACCOUNT_LENGTH) return verdict;
    throw new RangeError(`authenticate gave a name of over ${MAX_ACCOUNT_LENGTH} characters.`);
  }

  private host(
    party: Party,
    signal: Host,
    account: string | undefined,
    route: Route,
    nowMs: number,
  ): void {
    const { directory } = this.options;
    const { token, room: code, epoch = 0 } = signal;
    const network = networkOf(party.visitor.address);
    const open = (given: string): HostedRoom => new HostedRoom(given, signal, this);
    let room: HostedRoom | undefined;
    if (token === undefined) room = directory.open(network, nowMs, open);
    else if (route.isClaimed) room = directory.adopt(open(code as string));
    else room = [...this.hosted].find(({ hostToken }) => hostToken === token);
    if (room) {
      this.hosted.add(room);
      room.adoptControl(party, account, nowMs);
      return;
    }
    // It was the host if it knows a seat, and has been replaced if the room has moved since.
    const named = directory.peek(code);
    const isKnown = named instanceof HostedRoom && signal.seats?.some((seat) => named.knows(seat));
    if (!(isKnown && named.epoch > epoch)) {
      this.refuseGuesser(network, nowMs);
      throw expired();
    }
    sendSignal(party.socket, { type: 'deposed' });
    party.socket.close();
  }

  private join(party: Party, hello: Hello, nowMs: number): void {
    const { dedicated, limits } = this.options;
    const network = networkOf(party.visitor.address);
    const room = this.roomFor(hello, network, nowMs);
    if (room instanceof HostedRoom) {
      checkOpening(hello, room.definition);
      if (this.guests >= limits.maxConnections) throw serverFull();
      if (!this.invitations.allows(`${room.code} ${network}`, nowMs)) throw tooMany('joins');
      room.invite(party, hello, nowMs);
    } else if (dedicated) {
      const refusal = dedicated.acceptor.admit(
        party.socket,
        hello,
        party.visitor,
        nowMs,
        dedicated.seating(room, network),
      );
      if (refusal) this.onRefused(refusal, party.visitor);
    } else {
      const message =
        'This relay runs no rooms of its own, and no host has a seat. Join by code, or host a game.';
      throw new ConnectionError('room-not-found', message);
    }
  }

  /** A cluster refuses a guesser's wrong codes unseen, so a right one with a wrong token must look the same. */
  private refuseGuesser(network: string, nowMs: number): void {
    if (this.options.cluster) this.options.directory.assertNotGuessing(network, nowMs);
  }

  /** Undefined for a dedicated room that is yet to be opened, or is being resumed. */
  private roomFor(
    { token, room: code, create, definition }: Hello,
    network: string,
    nowMs: number,
  ): ListedRoom | undefined {
    const { directory, dedicated } = this.options;
    if (token !== undefined) {
      const room = directory.peek(code);
      if (room instanceof HostedRoom && room.knows(token)) return room;
      if (dedicated?.acceptor.knows(token)) return undefined;
      this.refuseGuesser(network, nowMs);
      throw dedicated ? expired() : hostLeft();
    }
    if (create) return undefined;
    if (code !== undefined) return directory.find(code, network, nowMs);
    // Where there are dedicated rooms, nobody is put on a stranger's page unasked.
    return directory
      .list(definition)
      .find((room) => room.players < room.maxPlayers && room.hosted === !dedicated);
  }
}

/** People type codes in any case, and `authenticate` must see the one that is looked up. */
function withPlainCode(signal: Signal | undefined): Signal | undefined {
  return signal?.type === 'hello' ? { ...signal, room: signal.room?.trim().toUpperCase() } : signal;
}
