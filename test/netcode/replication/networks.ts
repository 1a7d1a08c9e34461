import fc from 'fast-check';

const upTo = (max) => fc.integer({ min: 0, max }).map((percent) => percent / 100);

/** Links that lose, repeat and reorder packets. */
export const badNetwork = (maxLossPercent, maxRttMs = 200) =>
  fc.record({
    rttMs: fc.nat(maxRttMs),
    jitterMs: fc.nat(30),
    loss: upTo(maxLossPercent),
    duplication: upTo(30),
    reordering: upTo(20),
    reorderMs: fc.nat(100),
  });
