/** One room that this process runs, as the directory and a cluster see it. */
import type { AcceptedClients } from '../../transport/handshake/accepted-clients.js';
import type { Values } from '../game/record-type.js';
import type { Changes } from '../migration/format/records.js';
import type { MigratableRoom } from '../migration/migratable-room.js';
import type { ListedRoom } from '../relay/directory.js';
import type { Authority } from '../room/authority.js';

export type Listed = Pick<ListedRoom, 'code' | 'definition' | 'key' | 'maxPlayers' | 'isPublic'>;

export class DedicatedRoom implements ListedRoom {
  readonly hosted = false;
  readonly code: string;
  readonly definition: string;
  readonly key: string;
  readonly maxPlayers: number;
  readonly isPublic: boolean;
  readonly authority: Authority;

  constructor(
    listed: Listed,
    readonly migratable: MigratableRoom,
    private readonly clients: AcceptedClients,
    private readonly onGone: () => void,
  ) {
    this.code = listed.code;
    this.definition = listed.definition;
    this.key = listed.key;
    this.maxPlayers = listed.maxPlayers;
    this.isPublic = listed.isPublic;
    this.authority = migratable.authority;
  }

  get players(): number {
    return this.authority.seatsTaken;
  }

  get isLocked(): boolean {
    return this.authority.terms.isLocked;
  }

  get options(): Values {
    return this.authority.terms.options;
  }

  get published(): Values {
    return this.authority.terms.published;
  }

  get seats(): string[] {
    return [...this.authority.seats.values()].flatMap(({ token, leaveReason }) =>
      leaveReason ? [] : token,
    );
  }

  get reclaimableBy(): string[] {
    return this.authority.playing.flatMap((seat) => (seat.isReclaimable && seat.account) || []);
  }

  stop(): Promise<Changes | undefined> {
    return new Promise((resolve) => this.migratable.handOver(resolve));
  }

  carryOn(): void {
    this.migratable.carryOn();
  }

  sendOn(url: string | undefined): void {
    const { migratable, clients } = this;
    migratable.abandon();
    for (const connection of migratable.connections) clients.redirect(connection, url);
    this.onGone();
  }
}
