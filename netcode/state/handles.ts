/** Vectors and lists that can be changed in place: each change becomes an assignment to the field. */
import type { Codec, Parts } from '../schema/codecs/codec.js';
import type { Quat } from '../schema/codecs/quaternion.js';

/** Where a handle's value is kept. */
export interface Cell {
  get(): unknown;
  set(value: unknown): void;
}

function looseCell(initial: unknown): Cell {
  let held = initial;
  return {
    get: () => held,
    set(value) {
      held = value;
    },
  };
}

/** Accessors are own properties, so that spreading and JSON work. */
export class VectorHandle {
  static readonly #accessors: [string, PropertyDescriptor][] = [
    VectorHandle.#axis('x', 0, function (this: VectorHandle) {
      return this.#value.x;
    }),
    VectorHandle.#axis('y', 1, function (this: VectorHandle) {
      return this.#value.y;
    }),
    VectorHandle.#axis('z', 2, function (this: VectorHandle) {
      return this.#value.z;
    }),
    VectorHandle.#axis('w', 3, function (this: VectorHandle) {
      return this.#value.w;
    }),
  ];
  readonly #cell: Cell;
  readonly #parts: Parts;
  readonly #path: string;

  constructor(cell: Cell, parts: Parts, path: string) {
    this.#cell = cell;
    this.#parts = parts;
    this.#path = path;
    for (const [axis, accessor] of VectorHandle.#accessors.slice(0, parts.count)) {
      Object.defineProperty(this, axis, accessor);
    }
  }

  static #axis(name: string, index: number, get: () => number): [string, PropertyDescriptor] {
    function set(this: VectorHandle, part: unknown): void {
      this.#cell.set(this.#parts.with(this.#value, index, part, this.#path));
    }
    return [name, { enumerable: true, get, set }];
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return this.#value;
  }

  get #value(): Quat {
    return this.#cell.get() as Quat;
  }
}

const MUTATORS = new Set<unknown>([
  'copyWithin',
  'fill',
  'pop',
  'push',
  'reverse',
  'shift',
  'sort',
  'splice',
  'unshift',
]);

export interface ListParts {
  readonly item: Codec;
  readonly path: string;
  /** Checks a whole list. */
  toStored(list: unknown[]): unknown;
  /** For a list of references. */
  readonly resolve: ((id: number) => unknown) | undefined;
}

/** A change that does not fit throws, and leaves the list as it was. */
export function listHandle(cell: Cell, { item, path, toStored, resolve }: ListParts): unknown[] {
  const items: unknown[] = [];
  let shown: readonly unknown[] | undefined;

  const store = (list: unknown): readonly unknown[] => {
    cell.set(list);
    shown = cell.get() as readonly unknown[];
    return shown;
  };
  /** A vector follows its item wherever in the list that moves, and lets go when it leaves. */
  const wrap = (stored: unknown): unknown => {
    if (!item.parts) return resolve ? resolve(stored as number) : stored;
    const own = looseCell(stored);
    const set = (value: unknown): void => {
      const index = current().indexOf(handle);
      if (index >= 0) store(shown?.with(index, value));
      own.set(value);
    };
    const handle = new VectorHandle({ get: own.get, set }, item.parts, `${path}[]`);
    return handle;
  };
  const current = (): unknown[] => {
    const stored = cell.get() as readonly unknown[];
    if (stored !== shown || resolve) items.splice(0, items.length, ...stored.map(wrap));
    shown = stored;
    return items;
  };
  const change = (edit: (list: unknown[]) => unknown): unknown => {
    const next = [...current()];
    const result = edit(next);
    const kept = new Set(item.parts ? items : []);
    const wrapped = store(toStored(next)).map((stored, i) =>
      kept.delete(next[i]) ? next[i] : wrap(stored),
    );
    items.splice(0, items.length, ...wrapped);
    return result === next ? proxy : result;
  };

  const proxy: unknown[] = new Proxy(items, {
    get(_, key) {
      if (!MUTATORS.has(key)) return Reflect.get(current(), key);
      return (...args: unknown[]) => change((list) => Reflect.get(list, key).apply(list, args));
    },
    set: (_, key, value) => change((list) => Reflect.set(list, key, value)) as boolean,
    deleteProperty: (_, key) => change((list) => Reflect.deleteProperty(list, key)) as boolean,
    has: (_, key) => Reflect.has(current(), key),
    ownKeys: () => Reflect.ownKeys(current()),
  });
  current();
  return proxy;
}
