/** One room that this process runs, as the directory and a cluster see it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Acceptor, RoomName } from '../../transport/handshake/acceptor.js';
import type { Changes } from '../migration/format/records.js';
import type { ListedRoom } from '../relay/directory.js';
import type { Authority } from '../room/authority.js';

const UNFINISHED_RULES_MS = 5000;

export type RoomTerms = Pick<ListedRoom, 'code' | 'definition' | 'maxPlayers' | 'isPublic'>;

export async function settledOrOverdue(
  rules: Iterable<Promise<unknown>>,
  patienceMs: number = UNFINISHED_RULES_MS,
): Promise<void> {
  const patience = new AbortController();
  const timeout = sleep(patienceMs, undefined, { signal: patience.signal });
  await Promise.race([Promise.all(rules), timeout]);
  patience.abort();
}

export class DedicatedRoom implements ListedRoom {
  readonly hosted = false;
  readonly code: string;
  readonly definition: string;
  readonly maxPlayers: number;
  readonly isPublic: boolean;
  readonly name: RoomName;
  /** Of its `async` rules that are still running. */
  readonly unfinished = new Set<Promise<unknown>>();
  readonly authority: Authority;

  constructor(
    terms: RoomTerms,
    epoch: number,
    private readonly acceptor: Acceptor,
    start: (room: DedicatedRoom) => Authority,
    private readonly onGone: (room: DedicatedRoom) => void,
  ) {
    this.code = terms.code;
    this.definition = terms.definition;
    this.maxPlayers = terms.maxPlayers;
    this.isPublic = terms.isPublic;
    this.name = new RoomName(terms.code, epoch);
    this.authority = start(this);
  }

  get players(): number {
    return this.authority.seatsTaken;
  }

  get seats(): string[] {
    return this.authority.connections.map((connection) => this.acceptor.tokenOf(connection));
  }

  /** Rules that are waiting for something finish first, as what they then write must move too. */
  async stop(): Promise<Changes | undefined> {
    const { custody } = this.authority;
    const runWhatIsDue = (): Promise<void> => new Promise((resolve) => custody.stop(resolve));
    const untilMs = performance.now() + UNFINISHED_RULES_MS;
    await runWhatIsDue();
    while (this.unfinished.size > 0 && performance.now() < untilMs) {
      await settledOrOverdue(this.unfinished, untilMs - performance.now());
      await runWhatIsDue();
    }
    return custody.phase === 'stopping' ? custody.takeFinal() : undefined;
  }

  carryOn(): void {
    this.authority.custody.carryOn();
  }

  sendOn(url: string | undefined): void {
    this.authority.abandon();
    for (const token of this.seats) this.acceptor.seats.get(token)?.sendOn(url);
    this.onGone(this);
  }
}
