/** Finds and writes a value's difference from a baseline; see `delta.ts`. */
import type { BitWriter } from '../../transport/bits.js';
import type { Codec } from '../schema/codecs/codec.js';
import type { EntityType } from '../schema/entity-type.js';
import type { Mask } from '../schema/mask.js';
import type { Baseline } from './baselines.js';
import { itemsOf, type Members } from './delta.js';

/** A copy of fewer bytes than this would cost more than the items themselves. */
const MIN_COPY_BYTES = 4;
/** How often one list is searched from end to end for an item that has moved. */
const MAX_SEARCHES = 16;

/** Items from `at` on are the baseline's from `from` on. */
interface Copy {
  readonly at: number;
  readonly from: number;
  readonly count: number;
}

/** By value and then by baseline. Most of a room's clients hold one of the same few baselines. */
const foundCopies = new WeakMap<object, WeakMap<object, Copy[]>>();

/** See `baselines.ts`. */
export function writeDeltaFields(
  writer: BitWriter,
  type: EntityType,
  mask: Mask,
  isExact: boolean,
  tick: number,
  values: readonly unknown[],
  baseline: Baseline | undefined,
): void {
  if (!(mask & type.deltaMask)) return;
  writer.uint(baseline ? tick - baseline.tick : 0);
  for (const { codec, index } of type.slotsIn(mask & type.deltaMask)) {
    const before = baseline?.values[index];
    if (writer.flag(values[index] !== before))
      writeDelta(writer, codec, isExact, values[index], before);
  }
}

/** With no `baseline`, it writes everything. */
function writeDelta(
  writer: BitWriter,
  codec: Codec,
  isExact: boolean,
  value: unknown,
  baseline: unknown,
): void {
  const items = itemsOf(codec);
  if (items) {
    writeItems(writer, items.item, isExact, value as object, (baseline ?? []) as object);
  } else if (codec.members) {
    for (const [name, member] of codec.members) {
      const [now, before] = [(value as Members)[name], (baseline as Members | undefined)?.[name]];
      if (writer.flag(before === undefined || !member.equals(now, before)))
        writeDelta(writer, member, isExact, now, before);
    }
  } else if (isExact) codec.writeExact(writer, value);
  else codec.write(writer, value);
}

function writeItems(
  writer: BitWriter,
  item: Codec,
  isExact: boolean,
  value: object,
  baseline: object,
): void {
  const [list, before] = [listOf(value), listOf(baseline)];
  const byBaseline = foundCopies.get(value) ?? new WeakMap<object, Copy[]>();
  const copies = byBaseline.get(baseline) ?? findCopies(item, list, before);
  foundCopies.set(value, byBaseline.set(baseline, copies));

  writer.uint(list.length);
  for (let at = 0, cursor = 0, next = 0; at < list.length; ) {
    const copy = copies[next];
    if (writer.flag(copy?.at === at) && copy) {
      writer.int(copy.from - cursor);
      writer.uint(copy.count);
      at += copy.count;
      cursor = copy.from + copy.count;
      next++;
    } else {
      writeDelta(writer, item, isExact, list[at++], before[cursor++]);
    }
  }
}

function listOf(value: object): readonly unknown[] {
  return Array.isArray(value) ? value : [...(value as Iterable<unknown>)];
}

/** Greedy: at each item, the longest run from a few likely places. */
function findCopies(item: Codec, list: readonly unknown[], before: readonly unknown[]): Copy[] {
  const copies: Copy[] = [];
  let searches = 0;
  let left = before.length;
  let last: Copy = { at: 0, from: 0, count: 0 };
  for (let at = 0; at < list.length && left > 0; ) {
    let best: Copy = { at, from: 0, count: 0 };
    const consider = (from: number): void => {
      const most = from < 0 ? 0 : Math.min(list.length - at, before.length - from, left);
      let count = 0;
      while (count < most && item.equals(list[at + count], before[from + count])) count++;
      if (count > best.count && count * item.maxBytes >= MIN_COPY_BYTES) best = { at, from, count };
    };
    // Since the last copy, items were replaced, or inserted, or one was removed.
    consider(last.from + at - last.at);
    consider(last.from + last.count);
    consider(last.from + at - last.at + 1);
    // It has kept its place, counted from either end.
    consider(at);
    consider(at + before.length - list.length);
    if (best.count === 0 && searches++ < MAX_SEARCHES) {
      for (let from = 0; from < before.length && best.count === 0; from++) consider(from);
    }
    if (best.count > 0) {
      last = best;
      left -= best.count;
      copies.push(best);
    }
    at += best.count || 1;
  }
  return copies;
}
