import type { Cell } from './cell.js';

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
  /** What the game's code holds for an item. */
  handleOf(cell: Cell): unknown;
  /** What is stored for one that it gives. Throws if that does not fit. */
  toStored(item: unknown, index: number): unknown;
  checkLength(length: number): void;
  /** For references, whose entities come and go. */
  readonly isVolatile?: boolean;
}

/** A change that does not fit throws, and leaves the list as it was. */
export function listHandle(
  cell: Cell,
  { handleOf, toStored, checkLength, isVolatile }: ListParts,
): unknown[] {
  const items: unknown[] = [];
  /** With those that have left, since a swap takes one out and puts it back. */
  const made = new WeakSet<object>();
  let shown: readonly unknown[] | undefined;

  const store = (list: unknown): readonly unknown[] => {
    cell.set(list);
    shown = cell.get() as readonly unknown[];
    return shown;
  };
  const show = (handles: readonly unknown[]): void => {
    items.length = 0;
    for (const handle of handles) items.push(handle);
  };
  /** A handle follows its item wherever in the list that moves, and lets go when it leaves. */
  const wrap = (stored: unknown): unknown => {
    let own = stored;
    const set = (value: unknown): void => {
      const index = current().indexOf(handle);
      if (index >= 0) store(shown?.with(index, value));
      own = value;
    };
    const handle = handleOf({ get: () => own, set });
    if (!isVolatile && typeof handle === 'object') made.add(handle as object);
    return handle;
  };
  const current = (): unknown[] => {
    const stored = cell.get() as readonly unknown[];
    if (stored !== shown || isVolatile) show(stored.map(wrap));
    shown = stored;
    return items;
  };
  const change = (edit: (list: unknown[]) => unknown): unknown => {
    const next = [...current()];
    const result = edit(next);
    checkLength(next.length);
    // An item that stays is the same value as before, so that only what is new is checked and sent.
    const kept = new Map(isVolatile ? [] : items.map((item, index) => [item, shown?.[index]]));
    const stored = Array.from(next, (item, index) => kept.get(item) ?? toStored(item, index));
    const unplaced = new Set(next.filter((item) => made.has(item as object)));
    show(
      store(stored).map((value, index) =>
        unplaced.delete(next[index]) ? next[index] : wrap(value),
      ),
    );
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
