/** One room that this process runs, as the directory and a cluster see it. */
import type { Connection } from '../../transport/connection.js';
import type { AcceptedClients } from '../../transport/handshake/accepted-clients.js';
import type { LeasedRoom, Voter } from '../cluster/leased-room.js';
import type { Changes } from '../migration/format/records.js';
import type { MigratableRoom } from '../migration/migratable-room.js';
import { closedAs } from '../protocol/errors.js';
import type { JoinReply } from '../protocol/signals/join.js';
import type { Applicant } from '../room/admission.js';
import type { Authority } from '../room/authority.js';
import type { Values } from '../schema/record-type.js';
import type { CloseReason } from '../schema/rules.js';
import { Attendance } from './attendance.js';

export type Listed = Pick<LeasedRoom, 'code' | 'definition' | 'key' | 'maxPlayers' | 'isPublic'>;

export interface DedicatedRoomParts {
  readonly clients: AcceptedClients;
  readonly clock: () => number;
  onGone(): void;
}

export class DedicatedRoom implements LeasedRoom {
  readonly hosted = false;
  readonly code: string;
  readonly definition: string;
  readonly key: string;
  readonly maxPlayers: number;
  readonly isPublic: boolean;
  readonly authority: Authority;
  private readonly attendance: Attendance;

  constructor(
    listed: Listed,
    readonly migratable: MigratableRoom,
    private readonly parts: DedicatedRoomParts,
  ) {
    this.code = listed.code;
    this.definition = listed.definition;
    this.key = listed.key;
    this.maxPlayers = listed.maxPlayers;
    this.isPublic = listed.isPublic;
    this.authority = migratable.authority;
    this.attendance = new Attendance(parts.clock);
  }

  get players(): number {
    return this.authority.seatsTaken;
  }

  get isLocked(): boolean {
    return this.authority.terms.isLocked || this.closeReason !== undefined;
  }

  get closeReason(): CloseReason | undefined {
    return this.authority.lifecycle.closing?.reason;
  }

  get options(): Values {
    return this.authority.terms.options;
  }

  get published(): Values {
    return this.authority.terms.published;
  }

  /** While it closes, those who are leaving can still come to be told so. */
  get seats(): string[] {
    return [...this.authority.seats.values()].flatMap(({ token, leaveReason }) =>
      leaveReason && !this.closeReason ? [] : token,
    );
  }

  get reclaimableBy(): string[] {
    return this.authority.playing.flatMap((seat) => (seat.isReclaimable && seat.account) || []);
  }

  get voters(): Voter[] {
    return this.attendance.votersOf(this.authority.seats.values());
  }

  get arrived(): ReadonlySet<string> {
    return this.attendance.arrivedOf(this.authority.seats.values());
  }

  admit(connection: Connection, applicant: Applicant): JoinReply {
    const { seat, reply } = this.migratable.admit(connection, applicant);
    this.attendance.follow(seat, connection);
    return reply;
  }

  announce(addresses: readonly string[]): void {
    for (const connection of this.migratable.connections)
      this.parts.clients.announce(connection, addresses);
  }

  dropLinks(): void {
    for (const connection of this.migratable.connections)
      connection.closeLinks('the room may have moved', this.parts.clock());
  }

  close(reason: CloseReason): void {
    this.authority.lifecycle.close(reason, closedAs(reason));
  }

  stop(): Promise<Changes | undefined> {
    return new Promise((resolve) => this.migratable.handOver(resolve));
  }

  carryOn(): void {
    this.migratable.carryOn();
  }

  sendOn(url: string | undefined): void {
    const { migratable, parts } = this;
    migratable.abandon();
    for (const connection of migratable.connections) parts.clients.redirect(connection, url);
    parts.onGone();
  }
}
