/** Where a relay keeps a hosted room's checkpoint. It cannot read one, and no guest is sent it before taking over. */
import { MalformedError } from '../../../transport/errors.js';
import { RateLimit } from '../../../transport/rate-limit.js';
import {
  type Changes,
  KeptCheckpoint,
  RECORD_OVERHEAD_BYTES,
} from '../../migration/format/records.js';
import { FrameCollector } from '../../migration/frames.js';
import { MAX_HOSTED_CHECKPOINT_BYTES } from '../../protocol/signals/hosting.js';

/** Counting each record's overhead, which is also what it costs to read. */
const UPLOAD_BYTES_PER_SECOND = 4 * 1024 * 1024;
/** So that one address cannot take the room that others' checkpoints need. */
const ADDRESS_SHARE = 1 / 16;
const TOO_FAST = 'the room changes too fast';
const TOO_LARGE = 'the room is too large';
const NO_SPACE = 'it has no space left';

/** Counts the bytes of all the checkpoints that a process keeps. */
export class CheckpointSpace {
  private usedBytes = 0;
  private readonly byNetwork = new Map<string, number>();

  constructor(private readonly maxBytes: number) {}

  /** Counts them in any case, and says whether they fit. */
  add(network: string, bytes: number): boolean {
    const own = (this.byNetwork.get(network) ?? 0) + bytes;
    if (own > 0) this.byNetwork.set(network, own);
    else this.byNetwork.delete(network);
    this.usedBytes += bytes;
    return this.usedBytes <= this.maxBytes && own <= ADDRESS_SHARE * this.maxBytes;
  }
}

export class HostedCheckpoint {
  private readonly kept = new KeptCheckpoint();
  private readonly frames = new FrameCollector();
  private readonly rate = new RateLimit(UPLOAD_BYTES_PER_SECOND, 2 * MAX_HOSTED_CHECKPOINT_BYTES);
  /** With the checkpoint that is coming in. */
  private problem: string | undefined;
  private network = '';
  private countedBytes = 0;

  constructor(private readonly space: CheckpointSpace) {}

  get isEmpty(): boolean {
    return this.kept.records.size === 0;
  }

  get whole(): Changes {
    return this.kept.whole;
  }

  /** A host has opened a new socket, so what was half sent on the last is dropped. */
  begin(network: string): void {
    this.frames.take();
    this.problem = undefined;
    this.space.add(this.network, -this.countedBytes);
    this.network = network;
    this.countedBytes = 0;
    this.recount();
  }

  addFrame(frame: Uint8Array, nowMs: number): void {
    if (this.problem) return;
    if (!this.rate.allows(nowMs, frame.length)) this.problem = TOO_FAST;
    else if (!this.frames.add(frame)) this.problem = TOO_LARGE;
    else if (!this.recount()) this.problem = NO_SPACE;
  }

  /** The last frame has come. Returns why there is no checkpoint now, if there is none. */
  finish(nowMs: number): string | undefined {
    const bytes = this.frames.take();
    const problem = this.problem ?? this.apply(bytes, nowMs);
    // An old checkpoint would take the game back further than a player could forgive.
    if (problem) this.clear();
    return problem;
  }

  clear(): void {
    this.kept.clear();
    this.begin(this.network);
  }

  private apply(changes: Uint8Array, nowMs: number): string | undefined {
    const { kept, rate } = this;
    const checkLimits = (): void => {
      if (kept.bytes > MAX_HOSTED_CHECKPOINT_BYTES) throw new RangeError(TOO_LARGE);
      if (!rate.allows(nowMs, RECORD_OVERHEAD_BYTES)) throw new RangeError(TOO_FAST);
    };
    try {
      if (!kept.apply(changes, checkLimits)) return 'one is missing';
      checkLimits();
    } catch (error) {
      if (error instanceof RangeError) return error.message;
      if (error instanceof MalformedError) return `it is malformed: ${error.message}`;
      throw error;
    }
    return this.recount() ? undefined : NO_SPACE;
  }

  private recount(): boolean {
    const before = this.countedBytes;
    this.countedBytes = this.kept.bytes + this.frames.bytes;
    return this.space.add(this.network, this.countedBytes - before);
  }
}
