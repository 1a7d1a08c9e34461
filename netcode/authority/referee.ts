/** Judges one client's predictions, and keeps it told of its own avatar: acks, updates, corrections. */
import type { FieldInfo } from '../game/record-type.js';
import type { Schema } from '../game/schema.js';
import {
  CORRECTION_BITS,
  comparable,
  type Report,
  withinTolerance,
} from '../replication/report.js';
import type { Cause, SnapshotHeader } from '../replication/snapshot-header.js';
import type { EntityState } from '../world/entity-state.js';
import type { Mover } from '../world/mover.js';
import type { World } from '../world/world.js';
import { blame } from './blame.js';
import { type InputTimeline, MAX_AHEAD_MS } from './input-timeline.js';

/** An error can take a while to grow past the tolerance, so its cause is looked for this far back. */
const LOOK_BACK_MS = 1000;

export interface Avatar {
  readonly state: EntityState;
  readonly mover: Mover;
}

type OwnNews = Pick<SnapshotHeader, 'ownTick' | 'judgedTick' | 'correction' | 'mask' | 'values'>;

interface Ruling {
  readonly cause: Cause;
  readonly snap: boolean;
  sent: boolean;
}

export class Referee {
  avatar: Avatar | undefined;
  /** The newest snapshot that the client is known to have. */
  private knownTick = Number.NEGATIVE_INFINITY;
  private agreed: { tick: number; knownTick: number };
  private readonly reports: { report: Report; knownTick: number }[] = [];
  private number = 0;
  /** Goes in every snapshot until a report echoes its number. */
  private ruling: Ruling | undefined;
  /** Fields written outside `move`, and the first snapshot tick that holds each write. */
  private readonly updates = new Map<FieldInfo, number>();

  constructor(
    private readonly schema: Schema,
    private readonly world: World,
    private readonly timeline: InputTimeline,
  ) {
    this.agreed = { tick: timeline.tick, knownTick: timeline.tick };
  }

  setAvatar(avatar: Avatar | undefined): void {
    this.avatar = avatar;
    this.updates.clear();
    this.correct('server-write', true);
  }

  onOutsideWrite(field: FieldInfo, snapshotTick: number): void {
    if (!this.avatar || field.audience === 'others') return;
    const isPredicted = field.bit & this.avatar.mover.predictedMask && field.kind !== 'effect';
    if (isPredicted) this.correct('server-write', false);
    else this.updates.set(field, snapshotTick);
  }

  correct(cause: Cause, snap: boolean): void {
    const unsent = this.ruling?.sent === false ? this.ruling : undefined;
    if (!unsent) this.number = (this.number + 1) % 2 ** CORRECTION_BITS;
    // A teleport that the client has not confirmed must still snap.
    const snaps = snap || (this.ruling?.snap ?? false);
    this.ruling = { cause: snap ? cause : (unsent?.cause ?? cause), snap: snaps, sent: false };
    this.reports.length = 0;
    this.agreed = { tick: this.timeline.tick, knownTick: this.timeline.tick };
  }

  receive(report: Report, roomTick: number): void {
    if (report.correction !== this.number || this.ruling?.sent === false) return;
    this.ruling = undefined;
    const isNewest = report.tick > (this.reports.at(-1)?.report.tick ?? this.agreed.tick);
    if (isNewest && report.tick <= roomTick + this.schema.ticks(MAX_AHEAD_MS)) {
      this.reports.push({ report, knownTick: this.knownTick });
    }
  }

  /** Call once inputs have run. Only the newest report matters: an error that healed needs no cure. */
  judge(): void {
    const { avatar, timeline } = this;
    const count = this.reports.findLastIndex(({ report }) => report.tick <= timeline.tick) + 1;
    const newest = this.reports.splice(0, count).at(-1);
    if (!newest || !avatar) return;
    const { report, knownTick } = newest;
    const isForgotten = report.tick < timeline.tick - this.schema.ticks(LOOK_BACK_MS);
    if (!isForgotten && matches(avatar, report)) this.agreed = { tick: report.tick, knownTick };
    else this.correct(this.causeOf(avatar, report.tick), false);
  }

  /** For a snapshot that is about to be sent. */
  takeNews(): OwnNews {
    const { avatar, ruling } = this;
    if (ruling) ruling.sent = true;
    const correction = ruling && {
      number: this.number,
      cause: ruling.cause,
      snap: ruling.snap,
      avatarId: avatar?.state.id ?? 0,
      predictedMask: avatar?.mover.predictedMask ?? 0,
    };
    let mask = ruling && avatar ? this.schema.avatar.visibleMask(true) : 0;
    for (const { bit } of this.updates.keys()) mask |= bit;
    const values = avatar?.state.values ?? [];
    return { ownTick: this.timeline.tick, judgedTick: this.agreed.tick, correction, mask, values };
  }

  onSnapshotDelivered(tick: number): void {
    this.knownTick = Math.max(this.knownTick, tick);
    for (const [field, writtenTick] of this.updates) {
      if (writtenTick <= tick) this.updates.delete(field);
    }
  }

  private causeOf({ state, mover }: Avatar, tick: number): Cause {
    const { world, agreed } = this;
    const suspects = { world, avatar: state, mover, lastGuessTick: this.timeline.lastGuessTick };
    const lookingBack = (ticks: number): Cause | undefined =>
      blame(suspects, {
        knownTick: Math.max(agreed.knownTick - ticks, state.spawnTick),
        agreedTick: agreed.tick - ticks,
        tick,
      });
    return lookingBack(0) ?? lookingBack(this.schema.ticks(LOOK_BACK_MS)) ?? 'divergence';
  }
}

function matches({ state, mover }: Avatar, { tick, mask, values }: Report): boolean {
  if (mover.predictedMask & ~mask) return false;
  return state.type.slotsIn(mask).every((field) => {
    const actual = comparable(field, state.at(field, tick), tick);
    return withinTolerance(field, values[field.index], actual);
  });
}
