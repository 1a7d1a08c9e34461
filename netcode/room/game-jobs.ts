/** A game's scheduled jobs. They are data, due by the room's ticks, so they slow when game time does. */

import { Timetable } from '../jobs/timetable.js';
import { fieldNamed, type Values } from '../schema/record-type.js';
import type { JobId } from '../schema/rules.js';
import type { JobType, Schema } from '../schema/schema.js';
import { readable, toStored } from '../state/entity-view.js';

const MAX_JOBS = 4_000_000;
/** Keeps a time that is a whole number of ticks from rounding up to one more, even after years. */
const ROUNDING = 1e-4;

export interface SavedJob {
  readonly id: JobId;
  readonly type: JobType;
  /** By field, as stored. */
  readonly args: readonly unknown[];
  /** 0 for a job that runs once. */
  readonly everyTicks: number;
  /** The player that it goes with, or 0. */
  readonly ownerId: number;
  readonly dueTick: number;
}

interface GameJob extends Omit<SavedJob, 'dueTick'> {
  /** Its id in the timetable, which unlike its own does not outlast a checkpoint. */
  entry: number;
}

export interface Timing {
  readonly inMs?: number;
  readonly everyMs?: number;
}

interface JobsRoom {
  readonly tick: number;
  readonly writeTick: number;
  find(id: number): unknown;
  resolve(id: number): object | null;
}

export class GameJobs {
  nextId = 1;
  /** A job has been added, has run or has gone. */
  onChanged: ((id: JobId) => void) | undefined;
  private readonly table = new Timetable<GameJob>();
  private readonly byId = new Map<JobId, GameJob>();
  /** The jobs that go with an entity, by its id, or with a player, by minus theirs. */
  private readonly ties = new Map<number, JobId | Set<JobId>>();

  constructor(
    private readonly schema: Schema,
    private readonly entities: JobsRoom,
  ) {}

  schedule(name: string, given: Values, timing: Timing, ownerId: number): JobId {
    const { tickMs, jobs } = this.schema;
    const type = jobs.named(name);
    const { everyMs, inMs = everyMs ?? 0 } = timing;
    if (
      !(
        inMs >= 0 &&
        inMs < Infinity &&
        (everyMs === undefined || (everyMs > 0 && everyMs < Infinity))
      )
    ) {
      throw new RangeError(
        `${name}: inMs is ${inMs} and everyMs ${everyMs}. Give finite times, not below 0.`,
      );
    }
    if (this.table.size >= MAX_JOBS)
      throw new RangeError(`${name}: a room holds at most ${MAX_JOBS} jobs.`);
    for (const key of Object.keys(given)) fieldNamed(name, type.fields, key);
    const args = type.fields.map((field) => {
      const stored = toStored(field, given[field.name]);
      if (field.kind === 'ref' && !this.entities.find(stored as number)) {
        throw new TypeError(`${field.path}: a job needs an entity that has not been despawned.`);
      }
      return stored;
    });

    const { tick, writeTick } = this.entities;
    const dueTick = Math.max(tick + ROUNDING, writeTick + inMs / tickMs) - ROUNDING / 2;
    this.add({
      id: this.nextId,
      type,
      args,
      everyTicks: (everyMs ?? 0) / tickMs,
      ownerId,
      dueTick,
    });
    return this.nextId++;
  }

  cancel(id: JobId): boolean {
    const job = this.byId.get(id);
    if (!job) return false;
    this.byId.delete(id);
    this.table.remove(job.entry);
    this.onChanged?.(id);
    for (const key of tiesOf(job)) {
      const tied = this.ties.get(key);
      if (typeof tied === 'object') tied.delete(id);
      if (tied === id || (typeof tied === 'object' && tied.size === 0)) this.ties.delete(key);
    }
    return true;
  }

  /** `jobs` are by id, which is the order that those due together run in. */
  restore(jobs: readonly SavedJob[]): void {
    for (const job of jobs) this.add(job);
  }

  /** Those that there are now, one at a time, as each is when it is asked for. */
  *existing(): Iterable<SavedJob> {
    const { nextId } = this;
    for (const job of this.byId.values()) {
      if (job.id >= nextId) return;
      yield this.saved(job);
    }
  }

  find(id: JobId): SavedJob | undefined {
    const job = this.byId.get(id);
    return job && this.saved(job);
  }

  onDespawned(entityId: number): void {
    this.cancelTied(entityId);
  }

  onLeft(playerId: number): void {
    this.cancelTied(-playerId);
  }

  runDue(tick: number, run: (name: string, args: Values, id: JobId) => void): void {
    const { table, entities } = this;
    for (let entry = table.takeDue(tick); entry !== undefined; entry = table.takeDue(tick)) {
      const { id, type, args, everyTicks } = table.get(entry) as GameJob;
      this.onChanged?.(id);
      // An interval too small to add to the tick would never let it end.
      if (everyTicks > 0) table.repeat(entry, Math.max(ROUNDING, everyTicks), tick);
      else this.cancel(id);
      const values: Record<string, unknown> = {};
      for (const field of type.fields) {
        values[field.name] = readable(field, args[field.index], (target) =>
          entities.resolve(target),
        );
      }
      run(type.name, values, id);
    }
  }

  private saved({ id, type, args, everyTicks, ownerId, entry }: GameJob): SavedJob {
    return { id, type, args, everyTicks, ownerId, dueTick: this.table.dueOf(entry) };
  }

  private add({ id, type, args, everyTicks, ownerId, dueTick }: SavedJob): void {
    const job = { id, type, args, everyTicks, ownerId, entry: 0 };
    job.entry = this.table.add(dueTick, job);
    this.byId.set(id, job);
    this.onChanged?.(id);
    for (const key of tiesOf(job)) {
      const tied = this.ties.get(key) ?? id;
      // Most entities have one job, for which a set would cost more than the job.
      if (typeof tied === 'object') tied.add(id);
      else this.ties.set(key, tied === id ? id : new Set([tied, id]));
    }
  }

  private cancelTied(key: number): void {
    const tied = this.ties.get(key) ?? [];
    for (const id of typeof tied === 'number' ? [tied] : tied) this.cancel(id);
  }
}

function tiesOf({ type, args, ownerId }: GameJob): number[] {
  const keys = type.fields
    .flatMap(({ refersTo, index }) =>
      refersTo === undefined ? [] : (args[index] as number | number[]),
    )
    .filter((id) => id !== 0);
  return ownerId === 0 ? keys : [...keys, -ownerId];
}
