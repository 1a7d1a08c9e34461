import type { Codec } from './codec.js';

/** The same codec, which takes a number outside its range as the nearest end. */
export function clampedCodec(codec: Codec): Codec {
  const { range, parts } = codec;
  if (!range) throw new TypeError('.clamped() is for t.int, t.float, t.vec2 and t.vec3.');
  const clamp = (value: unknown): unknown =>
    typeof value === 'number' ? Math.max(range[0], Math.min(range[1], value)) : value;
  const clampParts = (value: unknown): unknown => {
    const { x, y, z } = Object(value);
    return typeof value === 'object' ? { x: clamp(x), y: clamp(y), z: clamp(z) } : value;
  };
  return {
    ...codec,
    accept: (value, name) => codec.accept(parts ? clampParts(value) : clamp(value), name),
    parts: parts && {
      count: parts.count,
      with: (value, index, part, name) => parts.with(value, index, clamp(part), name),
    },
  };
}
