/** All the rooms that one process relays for: it takes their hosts in, and shows guests to them. */
import { ConnectionError, expired, serverFull } from '../../transport/errors.js';
import { checkOpening } from '../../transport/handshake/signals.js';
import { networkOf } from '../../transport/visitors.js';
import { type Host, sendHostSignal } from '../protocol/hosting.js';
import { CheckpointSpace } from './checkpoint-store.js';
import type { Directory } from './directory.js';
import { HostedRoom, type HostedRoomOwner } from './hosted-room.js';
import { AddressRates, type RelayLimits, tooMany } from './limits.js';
import type { Join, Route } from './routing.js';
import type { Party } from './splice.js';

/** From one address to one hosted room. Each makes the host open a socket. */
const INVITATIONS = { perSecond: 5, burst: 200 };

export interface HostedRoomsOptions {
  readonly directory: Directory;
  readonly limits: RelayLimits;
  readonly isClustered: boolean;
  onForwarded(bytes: number): void;
}

export class HostedRooms implements HostedRoomOwner {
  readonly forwardedBytesPerSecond: number;
  readonly tickets = new Map<string, HostedRoom>();
  readonly checkpointSpace: CheckpointSpace;
  private readonly all = new Set<HostedRoom>();
  private readonly invitations = new AddressRates(INVITATIONS.perSecond, INVITATIONS.burst);

  constructor(private readonly options: HostedRoomsOptions) {
    this.checkpointSpace = new CheckpointSpace(options.limits.maxCheckpointBytes);
    this.forwardedBytesPerSecond = options.limits.forwardedBytesPerSecond;
  }

  get size(): number {
    return this.all.size;
  }

  get guests(): number {
    let guests = 0;
    for (const room of this.all) guests += room.guests;
    return guests;
  }

  host(party: Party, host: Host, account: string | undefined, route: Route, nowMs: number): void {
    const { directory } = this.options;
    const { token, room: code, epoch = 0 } = host;
    const network = networkOf(party.visitor.address);
    const open = (given: string): HostedRoom => new HostedRoom(given, host, this);
    let room: HostedRoom | undefined;
    if (token === undefined) room = directory.open(network, nowMs, open);
    else if (route.isClaimed) room = directory.adopt(open(code as string));
    else room = [...this.all].find(({ hostToken }) => hostToken === token);
    if (room) {
      this.all.add(room);
      room.adoptControl(party, account, nowMs);
      return;
    }
    // It was the host if it knows a seat, and has been replaced if the room has moved since.
    const named = directory.peek(code);
    const isKnown =
      named instanceof HostedRoom && host.status?.seats.some((seat) => named.knows(seat));
    if (!(isKnown && named.epoch > epoch)) {
      this.refuseGuesser(network, nowMs);
      throw expired();
    }
    sendHostSignal(party.socket, { type: 'deposed' });
    party.socket.close();
  }

  /** The host is shown the guest's account, and neither its credentials nor its `auth`. */
  invite(
    room: HostedRoom,
    guest: Party,
    join: Join,
    account: string | undefined,
    nowMs: number,
  ): void {
    const network = networkOf(guest.visitor.address);
    checkOpening(join, room.definition);
    if (this.guests >= this.options.limits.maxConnections) throw serverFull();
    if (!this.invitations.allows(`${room.code} ${network}`, nowMs)) throw tooMany('joins');
    const request = { ...join.request, account };
    room.invite(guest, { ...join, request, credentials: undefined, pass: undefined }, nowMs);
  }

  attach(ticket: string, host: Party, nowMs: number): void {
    const room = this.tickets.get(ticket);
    if (!room) throw new ConnectionError('refused', 'No guest is waiting with that ticket.');
    room.attach(ticket, host, nowMs);
  }

  /** A cluster refuses a guesser's wrong codes unseen, so a right one with a wrong token must look the same. */
  refuseGuesser(network: string, nowMs: number): void {
    if (this.options.isClustered) this.options.directory.assertNotGuessing(network, nowMs);
  }

  update(nowMs: number): void {
    for (const room of this.all) room.update(nowMs);
  }

  close(reason: ConnectionError): void {
    for (const room of this.all) room.close(reason);
  }

  onForwarded(bytes: number): void {
    this.options.onForwarded(bytes);
  }

  onChanged(room: HostedRoom): void {
    this.options.directory.onChanged?.(room);
  }

  onClosed(room: HostedRoom): void {
    if (this.all.delete(room)) this.options.directory.remove(room);
  }
}
