/** Vectors, structs, lists and maps can be changed in place, through handles: each change becomes an assignment to the field. */
import type { Codec } from '../../schema/codecs/codec.js';

/** Where a handle's value is kept. */
export interface Cell {
  get(): unknown;
  set(value: unknown): void;
}

/** Gives the handle for a value of that type, or the value itself where it has no parts. */
export type HandleMaker = (cell: Cell, codec: Codec, path: string) => unknown;

/** A part of something larger. Once that is given another, this keeps its own value, as a plain object would. */
export class PartCell implements Cell {
  handle: unknown;
  onDetach: (() => void) | undefined;
  private detached: unknown;

  constructor(private readonly place: Cell) {}

  get(): unknown {
    return this.detached ?? this.place.get();
  }

  set(value: unknown): void {
    if (this.detached) this.detached = value;
    else this.place.set(value);
  }

  /** `value` is what it held last. */
  detach(value: unknown): void {
    this.detached = value;
    this.onDetach?.();
  }
}

/** The handles of a struct's members, or of a map's values, which keep their identity. */
export class PartHandles<Key> {
  private readonly cells = new Map<Key, PartCell>();

  constructor(
    private readonly read: (key: Key) => unknown,
    private readonly write: (key: Key, value: unknown) => void,
    private readonly handleOf: (cell: Cell, key: Key) => unknown,
  ) {}

  get(key: Key): unknown {
    const stored = this.read(key);
    if (typeof stored !== 'object') return stored;
    const known = this.cells.get(key);
    if (known) return known.handle;
    const cell = new PartCell({
      get: () => this.read(key),
      set: (value) => this.write(key, value),
    });
    cell.handle = this.handleOf(cell, key);
    this.cells.set(key, cell);
    return cell.handle;
  }

  /** `change` gives that part another value, or none. `given` is what the game's code assigned. */
  replace(key: Key, given: unknown, change: () => void): void {
    const [cell, before] = [this.cells.get(key), this.read(key)];
    change();
    if (!cell || cell.handle === given) return;
    cell.detach(before);
    this.cells.delete(key);
  }
}
