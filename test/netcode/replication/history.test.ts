/** The room keeps its past in columns and a log, and a client in tracks. Both must answer alike. */
import fc from 'fast-check';
import { defineGame, entity, t } from 'tautline';
import { expect, test } from 'vitest';
import { Columns } from '../../../netcode/state/columns.js';
import { EntityState } from '../../../netcode/state/entity-state.js';
import { HistoryLog } from '../../../netcode/state/history-log.js';
import { LiveEntity, PART } from '../../../netcode/state/live-entity.js';

const KEPT_TICKS = 20;
const fields = { at: t.vec3(), size: t.float(), hits: t.int(0, 9), name: t.text(1) };
const { avatar: type } = defineGame({
  input: {},
  entities: { thing: entity(fields) },
  avatar: 'thing',
}).rules({ onJoin() {}, move() {} }).schema;

test('after any writes, in place or whole, a field has the same past on both, and after a restore', () => {
  const write = fc.tuple(fc.nat(4), fc.nat(3), fc.nat(2), fc.nat(2), fc.constantFrom(1, 0.001));
  fc.assert(
    fc.property(fc.array(write, { minLength: 150, maxLength: 300 }), (writes) => {
      const log = new HistoryLog();
      const columns = new Columns(type, log);
      const initial = () => type.slots.map(({ codec }) => codec.initial);
      const live = new LiveEntity(1, type, initial(), 0, columns);
      const plain = new EntityState(1, type, initial(), 0);
      let tick = 1;
      for (const [slot, number, axis, ticks, glideTicks] of writes) {
        tick += ticks;
        const field = type.fields[slot % 4];
        const at = { ...plain.values[0], ['xyz'[axis]]: number };
        const value = [at, number / 2, number, String(number), at][slot];
        PART[0] = number;
        const changed =
          slot === 4
            ? live.setPart(field, axis, tick)
            : live.set(field, value, tick, tick - glideTicks);
        expect(changed).toBe(plain.set(field, value, tick, tick - (slot === 4 ? 1 : glideTicks)));
        if (number === 0) log.forget(tick - KEPT_TICKS, tick);
      }
      const restored = new LiveEntity(2, type, [...live.values], 0, columns);
      for (const field of type.fields) {
        restored.setHistory(field, live.historyOf(field, tick - KEPT_TICKS));
        const ticks = Array.from({ length: 2 * KEPT_TICKS }, (_, halves) => tick - halves / 2);
        const pastOf = (state) => ticks.map((at) => state.at(field, at));
        expect([pastOf(live), pastOf(restored)]).toEqual([pastOf(plain), pastOf(plain)]);
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});
