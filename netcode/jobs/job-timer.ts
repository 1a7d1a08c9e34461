/** Holds every reserved job of a worker, and hands the due ones to their queues. */
import type { Job, JobQueue } from './job-queue.js';

export interface Reservation {
  /** Safe at any time. Once the job has started, it does nothing. */
  cancel(): void;
}

interface Entry {
  readonly dueMs: number;
  /** Breaks ties, so that jobs due together run in the order they were reserved. */
  readonly order: number;
  readonly queue: JobQueue;
  job: Job | undefined;
}

const precedes = (a: Entry, b: Entry): boolean =>
  a.dueMs < b.dueMs || (a.dueMs === b.dueMs && a.order < b.order);

export class JobTimer {
  /** A binary heap. A cancelled entry stays until it is due, but lets go of its job. */
  private readonly heap: Entry[] = [];
  private reserved = 0;

  /** Infinity when nothing is reserved. */
  get nextDueMs(): number {
    while (this.heap[0] && !this.heap[0].job) this.removeFirst();
    return this.heap[0]?.dueMs ?? Number.POSITIVE_INFINITY;
  }

  reserve(dueMs: number, queue: JobQueue, job: Job): Reservation {
    if (!Number.isFinite(dueMs)) throw new RangeError(`A job cannot be due at ${dueMs}.`);
    const entry: Entry = { dueMs, order: this.reserved++, queue, job };
    let index = this.heap.length;
    while (index > 0) {
      const parent = this.heap[(index - 1) >> 1] as Entry;
      if (!precedes(entry, parent)) break;
      this.heap[index] = parent;
      index = (index - 1) >> 1;
    }
    this.heap[index] = entry;
    return {
      cancel(): void {
        entry.job = undefined;
      },
    };
  }

  /** Only pushes: the queues run from the global queue, in turn. */
  distribute(nowMs: number): void {
    while (this.nextDueMs <= nowMs) {
      const entry = this.removeFirst();
      entry.queue.doAsync((atMs) => entry.job?.(atMs), { pushOnly: true });
    }
  }

  private removeFirst(): Entry {
    const { heap } = this;
    const first = heap[0] as Entry;
    const last = heap.pop() as Entry;
    if (last === first) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      const sibling = heap[child + 1];
      if (sibling && precedes(sibling, heap[child] as Entry)) child++;
      if (!precedes(heap[child] as Entry, last)) break;
      heap[index] = heap[child] as Entry;
      index = child;
    }
    heap[index] = last;
    return first;
  }
}
