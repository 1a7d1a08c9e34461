/** A checkpoint is a set of numbered records, so a store can bring it up to date with no knowledge of the game. */
import { BitReader, BitWriter } from '../../../transport/bits.js';
import { MalformedError } from '../../../transport/errors.js';

export type Records = ReadonlyMap<number, Uint8Array>;

/**
 * `serial:uint { key:uint length:uint bytes }`. Serial 0 is a whole checkpoint, and any other applies
 * only to the one just before it. A record replaces the last of its key, and an empty one removes it.
 */
export type Changes = Uint8Array<ArrayBuffer>;

/** About what keeping a record costs besides its bytes. */
export const RECORD_OVERHEAD_BYTES = 100;

export function writeRecord(writer: BitWriter, key: number, bytes: Uint8Array): void {
  writer.uint(key);
  writer.uint(bytes.length);
  writer.bytes(bytes);
}

const sizeOf = (record: Uint8Array | undefined): number =>
  record?.length ? record.length + RECORD_OVERHEAD_BYTES : 0;

/** The newest checkpoint of one room. */
export class KeptCheckpoint {
  readonly records = new Map<number, Uint8Array>();
  bytes = 0;
  private serial = Number.NaN;

  get whole(): Changes {
    const writer = new BitWriter();
    writer.uint(0);
    for (const [key, record] of this.records) writeRecord(writer, key, record);
    return writer.take();
  }

  /**
   * False, with nothing changed, if these do not follow on what is kept. `onRecord` is called before
   * each. After it throws, or a `MalformedError`, what is kept is no checkpoint.
   */
  apply(changes: Uint8Array, onRecord?: () => void): boolean {
    const reader = new BitReader(changes);
    const serial = reader.uint();
    if (serial === 0) this.clear();
    else if (serial !== this.serial + 1) return false;
    this.serial = serial;
    while (!reader.isAtEnd) {
      onRecord?.();
      const [key, record] = [reader.uint(), reader.bytes(reader.uint())];
      this.bytes += sizeOf(record) - sizeOf(this.records.get(key));
      if (record.length > 0) this.records.set(key, record);
      else this.records.delete(key);
    }
    return true;
  }

  clear(): void {
    this.records.clear();
    this.bytes = 0;
    this.serial = Number.NaN;
  }
}

export function recordsOf(whole: Uint8Array): Records {
  const kept = new KeptCheckpoint();
  if (kept.apply(whole)) return kept.records;
  throw new MalformedError('it is not whole');
}
