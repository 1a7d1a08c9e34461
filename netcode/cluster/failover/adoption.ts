/** Takes dedicated rooms in from the store: those handed to this process, those voted for, and orphans. */
import { sleep } from '../../jobs/steps.js';
import { CheckpointError } from '../../migration/format/encoding.js';
import type { Records } from '../../migration/format/records.js';
import { type ContinuedRooms, isDedicated } from '../leased-room.js';
import type { Member } from '../member.js';
import type { Moves } from '../moves.js';
import { isMajority } from '../quorum.js';
import type { RoomLease } from '../room-lease.js';
import { type Beat, canContinue, type Found, type RoomRecord } from '../store/store.js';
import { type Strikes, strikesOf, verdictOn } from '../strikes.js';
import { VOTER_HEARD_MS } from '../timing.js';
import { RetiredDefinitions } from './retired.js';
import type { RunnerCheck } from './runner-check.js';

/** While the last runner may still be at it: how often the arrivals are counted, and how often it is asked after. */
const WAITING = { pollMs: 50, pollsPerCheck: 20 };

export class Adoption {
  private readonly retired: RetiredDefinitions;
  private lastDoomed: Promise<void> = Promise.resolve();

  constructor(
    private readonly member: Member,
    private readonly moves: Moves,
    private readonly runners: RunnerCheck,
  ) {
    this.retired = new RetiredDefinitions(member);
  }

  /** Resolves once those of the beat's rooms that can be had are here. */
  async takeIn({ assigned, orphans }: Beat): Promise<void> {
    const { member } = this;
    const { store, headroom, clock, leaseMs } = member.parts;
    this.retired.notePeers();
    // When the store comes back, every owner needs a moment to say that it is still there.
    const isSettled = clock() - member.inTouchSinceMs >= leaseMs;
    // A store that ends with the last process can keep no room for the next.
    const wantsMore = member.isDraining ? !store.isDurable : isSettled && !headroom.isFull;
    const offered = wantsMore ? orphans.filter(({ key }) => !this.retired.isForeign(key)) : [];
    const codes = [...assigned, ...offered.map(({ code }) => code)];
    await Promise.all(codes.map((code) => this.adoptIfFree(code).catch(() => {})));
  }

  /** Afterwards the room is here, unless another process was quicker or the store failed. */
  adopt(found: Found, description?: string): Promise<void> {
    const { member } = this;
    const { code } = found.room;
    return this.moves.run(code, async () => {
      const strikes = strikesOf(found, member.id);
      const isDoomed = verdictOn(strikes) !== 'continue';
      if (member.parts.directory.peek(code) || (await member.closeAgain(found.room))) return;
      if (isDoomed) await this.inTurn(code, () => this.take(found, strikes, description));
      else await this.take(found, strikes, description);
    });
  }

  private async take(found: Found, strikes: Strikes, description?: string): Promise<void> {
    const { member } = this;
    const { room: seen } = found;
    const lease = await member.claim(seen, strikes);
    if (!lease || !(await this.restore(lease, { ...seen, ...strikes }, description))) return;
    if (lease.state === 'ended') member.parts.directory.peek(seen.code)?.sendOn(undefined);
    else if ((await this.runners.stateOf(found)) === 'stopped') await lease.takeOver();
    else this.takeOverOnceStopped(lease, seen.voters);
  }

  /** Rooms that are closed for their strikes go one at a time, so that only the guilty one earns more. */
  private inTurn(code: string, take: () => Promise<void>): Promise<void> {
    const { directory, jobs } = this.member.parts;
    const taken = this.lastDoomed.then(take);
    const closed = async (): Promise<void> => {
      while (directory.peek(code)) await sleep(jobs, WAITING.pollMs);
    };
    this.lastDoomed = taken.then(closed, closed);
    return taken;
  }

  private async adoptIfFree(code: string): Promise<void> {
    const { member } = this;
    const { store, directory } = member.parts;
    const found = directory.peek(code) ? undefined : await store.get(code);
    if (!found || found.room.isClosed || (await member.closeAgain(found.room))) return;
    if (found.owner && found.owner.id !== member.id) return;
    const isOurs = canContinue(member.self, found.room);
    const description = isOurs ? undefined : await this.retired.descriptionOf(found.room.key);
    if (description !== null && (await this.runners.stateOf(found)) === 'stopped')
      await this.adopt(found, description);
  }

  private async restore(
    lease: RoomLease,
    seen: RoomRecord,
    description?: string,
  ): Promise<boolean> {
    const { member } = this;
    const { log, dedicated } = member.parts;
    const { code: room, hangs, crashes } = seen;
    const verdict = verdictOn(seen);
    try {
      if (verdict === 'drop')
        throw new CheckpointError('Even closing it stops the process that tries.');
      if (verdict === 'close')
        log.error({ room, hangs, crashes }, 'A room keeps stopping its process, so it is closed.');
      // The strike must count, though restoring the room be what kills this process.
      await lease.write();
      const closeReason = description
        ? 'server-closed'
        : verdict === 'close'
          ? 'room-closed'
          : undefined;
      const record = { ...seen, fence: lease.fence };
      const records = await this.load(room);
      if (lease.state === 'ended') return false;
      if (records.size === 0) {
        log.warn({ room }, 'A room was lost before it had a checkpoint.');
        await member.end(room, { isClosed: true });
        return false;
      }
      await (dedicated as ContinuedRooms).continueRoom({
        record,
        records,
        description,
        closeReason,
      });
      return true;
    } catch (err) {
      const isHopeless = err instanceof CheckpointError;
      if (isHopeless) log.error({ room, err }, 'A room cannot be continued.');
      await member.end(
        room,
        isHopeless ? { isClosed: true, closeReason: 'room-closed' } : { owner: '' },
      );
      if (isHopeless) return false;
      throw err;
    }
  }

  private async load(code: string): Promise<Records> {
    const all = new Map<number, Uint8Array>();
    let cursor: string | undefined;
    do {
      const page = await this.member.parts.store.load(code, cursor);
      for (const [key, record] of page.records) all.set(key, record);
      ({ cursor } = page);
    } while (cursor !== undefined);
    return all;
  }

  /** A runner that most of the voters have left for this process stops within `VOTER_HEARD_MS`. */
  private async takeOverOnceStopped(lease: RoomLease, voters: string): Promise<void> {
    const { directory, store, jobs } = this.member.parts;
    const check = async (): Promise<void> => {
      const found = await store.get(lease.code);
      if (found && (await this.runners.stateOf(found)) === 'stopped') await lease.takeOver();
    };
    for (let polls = 1; lease.state === 'claimed'; polls++) {
      const room = directory.peek(lease.code);
      const hasMost = isDedicated(room) && isMajority(voters, room.arrived);
      await sleep(jobs, hasMost ? VOTER_HEARD_MS : WAITING.pollMs);
      if (hasMost) await lease.takeOver();
      else if (polls % WAITING.pollsPerCheck === 0) check().catch(() => {});
    }
  }
}
