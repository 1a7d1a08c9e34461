/** Takes dedicated rooms in from the store, and hands all rooms on when the process is to stop. */
import { setTimeout as sleep } from 'node:timers/promises';
import { CheckpointError } from '../migration/format/encoding.js';
import type { Records } from '../migration/format/records.js';
import type { ListedRoom } from '../relay/directory.js';
import type { Member } from './member.js';
import { canContinue, type Peer, type RoomRecord, type ServedGame } from './store.js';

const DRAIN_POLL_MS = 250;

/** The rooms that this process runs itself. */
export interface ContinuedRooms {
  readonly games: readonly ServedGame[];
  /** Throws a `CheckpointError` if the records will not do. */
  continueRoom(room: RoomRecord, epoch: number, records: Records): void;
}

export class RoomMover {
  /** By code: the rooms that are on their way in or out. None of these rejects. */
  readonly moving = new Map<string, Promise<void>>();
  /** How many players have been sent to each peer since its load was read. */
  private readonly sent = new WeakMap<Peer, number>();
  private unclaimed: readonly string[] = [];

  constructor(
    private readonly member: Member,
    private readonly dedicated: ContinuedRooms | undefined,
  ) {
    // A room is claimed by the process that its players were sent to. If none came, by any.
    member.onUnclaimed = (codes) => {
      const overdue = codes.filter((code) => this.unclaimed.includes(code));
      this.unclaimed = codes;
      for (const code of member.isDraining ? [] : overdue) this.adoptIfUnowned(code);
    };
  }

  /** The least loaded peer that suits, if it has less than `ownLoad`. It is counted as taking `players` more. */
  choose(
    suits: (peer: Peer) => boolean,
    players: number,
    ownLoad = Number.POSITIVE_INFINITY,
  ): Peer | undefined {
    const loadOf = (peer: Peer): number => peer.load + (this.sent.get(peer) ?? 0);
    const [least] = this.member.peers.filter(suits).sort((a, b) => loadOf(a) - loadOf(b));
    if (!least || loadOf(least) >= ownLoad) return undefined;
    this.sent.set(least, (this.sent.get(least) ?? 0) + players);
    return least;
  }

  /** Afterwards the room is here, unless another process was quicker or the store failed. */
  adopt(record: RoomRecord): Promise<void> {
    const { member, dedicated } = this;
    const { store, log, directory } = member.options;
    return this.move(record.code, async () => {
      const fence = directory.peek(record.code) ? undefined : await member.claim(record);
      if (fence === undefined) return;
      const records = await store.load(record.code);
      try {
        dedicated?.continueRoom(record, fence, records);
      } catch (err) {
        if (!(err instanceof CheckpointError)) throw err;
        log.error({ room: record.code, err }, 'A room cannot be continued.');
        member.discard(record);
      }
    });
  }

  /** Resolves once no room is left, or at the deadline. */
  async drain(drainMs: number): Promise<void> {
    const { member } = this;
    const { directory, store } = member.options;
    const deadlineMs = performance.now() + drainMs;
    member.isDraining = true;
    for (;;) {
      await member.beat();
      await Promise.all(this.moving.values());
      if (member.isInTouch) await Promise.all(directory.rooms.map((room) => this.handOn(room)));
      const isHopeless = !store.isDurable && (member.peers.length === 0 || !member.isInTouch);
      // A room that is only being kept open has no match to finish.
      const isDone = directory.rooms.every(({ players }) => players === 0);
      if (isDone || isHopeless || performance.now() >= deadlineMs) return;
      await sleep(DRAIN_POLL_MS);
    }
  }

  private handOn(room: ListedRoom): Promise<void> | undefined {
    const { member } = this;
    const { store, log } = member.options;
    const next = this.choose((peer) => canContinue(peer, room), room.players);
    // With no server at all, the room waits in the store for the next one to start.
    const mayWait = store.isDurable && member.peers.every(({ games }) => games.length === 0);
    if (!next && !mayWait) return undefined;
    return this.move(room.code, async () => {
      const changes = await room.stop?.();
      const isSaved =
        !room.stop || (changes !== undefined && (await member.save(room.code, changes)));
      if (isSaved) {
        await member.release(room);
        room.sendOn(next?.url);
        log.info({ room: room.code, to: next?.url }, 'A room was handed on.');
      } else {
        room.carryOn?.();
      }
    });
  }

  private adoptIfUnowned(code: string): void {
    this.member.options.store.get(code).then(
      (found) => (found?.room.owner === '' ? this.adopt(found.room) : undefined),
      () => {},
    );
  }

  private move(code: string, steps: () => Promise<void>): Promise<void> {
    const moving =
      this.moving.get(code) ??
      steps()
        .catch((err: unknown) =>
          this.member.options.log.error({ room: code, err }, 'A room did not move.'),
        )
        .finally(() => this.moving.delete(code));
    this.moving.set(code, moving);
    return moving;
  }
}
