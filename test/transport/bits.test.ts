import fc from 'fast-check';
import { BitReader, BitWriter, MalformedError } from 'tautline/transport';
import { expect, test } from 'vitest';

const item = fc.oneof(
  fc
    .integer({ min: 0, max: 32 })
    .chain((count) =>
      fc.integer({ min: 0, max: 2 ** count - 1 }).map((value) => ['bits', value, count]),
    ),
  fc.boolean().map((value) => ['flag', value]),
  fc.maxSafeNat().map((value) => ['uint', value]),
  fc.integer({ min: -(2 ** 51), max: 2 ** 51 }).map((value) => ['int', value]),
  fc.double({ noNaN: true }).map((value) => ['float64', value]),
  fc.uint8Array().map((value) => ['bytes', value, value.length]),
);

test('bits go most significant first, and numbers seven bits at a time', () => {
  const writer = new BitWriter();
  writer.bits(0b101, 3);
  writer.align();
  writer.uint(300);
  writer.int(-3);
  expect([...writer.take()]).toEqual([0b1010_0000, 0b1010_1100, 0b0000_0010, 5]);
});

test('whatever is written reads back, even after something else was taken back', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(item, fc.option(item))), (steps) => {
      const writer = new BitWriter();
      for (const [[method, ...args], regretted] of steps) {
        const mark = writer.bitLength;
        if (regretted) writer[regretted[0]](...regretted.slice(1));
        writer.rewind(mark);
        writer[method](...args);
      }
      const reader = new BitReader(writer.take());
      for (const [[method, value, ...args]] of steps) {
        expect(reader[method](...args)).toEqual(value);
      }
      reader.end();
    }),
    { seed: 1 },
  );
});

test('a reader refuses to run past the end, or to allocate what is not there', () => {
  expect(() => new BitReader(Uint8Array.of(1)).bits(9)).toThrow(MalformedError);
  expect(() => new BitReader(Uint8Array.of(1)).bytes(2 ** 40)).toThrow(MalformedError);
  expect(() => new BitReader(new Uint8Array(20).fill(255)).uint()).toThrow(MalformedError);
  expect(() => new BitReader(Uint8Array.of(0)).end()).toThrow(MalformedError);
});
