/** Codecs for values of several numbers: vectors, sticks and quaternions. */
import { type Codec, wrongKind } from './codec.js';
import {
  acceptFinite,
  type FloatOptions,
  floatCodec,
  type Precision,
  resolvePrecision,
} from './float.js';

export interface Vec2 {
  x: number;
  y: number;
}
export interface Vec3 extends Vec2 {
  z: number;
}
export interface Quat extends Vec3 {
  w: number;
}

type Vector<Axis extends string> = Record<Axis, number>;

const QUAT_AXES = ['x', 'y', 'z', 'w'] as const;
const STICK_STEPS = 127;

function build<Axis extends string>(
  axes: readonly Axis[],
  part: (axis: Axis) => number,
): Vector<Axis> {
  const vector = {} as Vector<Axis>;
  for (const axis of axes) vector[axis] = part(axis);
  return Object.freeze(vector);
}

/** Not `Math.hypot`, whose last digit differs between engines. */
function norm<Axis extends string>(axes: readonly Axis[], part: (axis: Axis) => number): number {
  return Math.sqrt(axes.reduce((sum, axis) => sum + part(axis) * part(axis), 0));
}

function acceptParts<Axis extends string>(
  axes: readonly Axis[],
  value: unknown,
  name: string,
  accept: (part: unknown, name: string) => number,
): Vector<Axis> {
  if (typeof value !== 'object' || value === null) {
    throw wrongKind(name, value, `an object with ${axes.join(', ')}`);
  }
  return build(axes, (axis) => accept((value as Vector<Axis>)[axis], `${name}.${axis}`));
}

export function vectorCodec<Axis extends string>(
  axes: readonly Axis[],
  options: FloatOptions,
): Codec<Vector<Axis>> {
  const part = floatCodec(options);
  const { tolerance, shift } = part.continuous as NonNullable<typeof part.continuous>;
  return {
    signature: `${axes.join('')} ${part.signature}`,
    initial: build(axes, () => part.initial),
    maxBytes: axes.length * part.maxBytes,
    axes,
    accept: (value, name) => acceptParts(axes, value, name, part.accept),
    equals: (a, b) => axes.every((axis) => a[axis] === b[axis]),
    round: (value) => build(axes, (axis) => part.round(value[axis])),
    write(writer, value) {
      for (const axis of axes) part.write(writer, value[axis]);
    },
    read: (reader) => build(axes, () => part.read(reader)),
    writeExact(writer, value) {
      for (const axis of axes) part.writeExact(writer, value[axis]);
    },
    readExact: (reader) => build(axes, () => part.readExact(reader)),
    continuous: {
      tolerance,
      distance: (a, b) => norm(axes, (axis) => a[axis] - b[axis]),
      shift: (base, from, to, share) =>
        build(axes, (axis) => shift(base[axis], from[axis], to[axis], share)),
    },
  };
}

/** Never longer than 1, whatever bytes arrive, so a diagonal is no faster than a straight line. */
export function stickCodec(): Codec<Vec2> {
  const axes = ['x', 'y'] as const;
  const square = vectorCodec(axes, { precision: 1 / STICK_STEPS, min: -1, max: 1 });
  const clamp = (value: Vec2): Vec2 => {
    const length = norm(axes, (axis) => value[axis]);
    return length > 1 ? build(axes, (axis) => value[axis] / length) : value;
  };
  return {
    ...square,
    signature: 'stick',
    accept: (value, name) => clamp(acceptParts(axes, value, name, acceptFinite)),
    round: (value) => clamp(square.round(value)),
    read: (reader) => clamp(square.read(reader)),
  };
}

/** A rotation. Precision and tolerance are in radians. */
export function quatCodec(options: Precision): Codec<Quat> {
  const { precision, tolerance } = resolvePrecision(options, 0.002);
  // Rounding four parts by half a step each turns the rotation by at most two steps.
  const parts = vectorCodec(QUAT_AXES, { precision: Math.min(precision, 1) / 4, min: -1, max: 1 });
  const identity: Quat = Object.freeze({ x: 0, y: 0, z: 0, w: 1 });
  const unit = (value: Quat): Quat => {
    const length = norm(QUAT_AXES, (axis) => value[axis]);
    if (!(length > 0 && Number.isFinite(length))) return identity;
    return build(QUAT_AXES, (axis) => value[axis] / length);
  };
  /** q and -q are one rotation; this is the sign that puts `b` on the side of `a`. */
  const side = (a: Quat, b: Quat): number =>
    a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0 ? -1 : 1;
  return {
    ...parts,
    signature: `quat ${precision}`,
    initial: identity,
    // Stored as given: a rotation that is assigned part by part is not a unit until the last.
    accept: (value, name) => acceptParts(QUAT_AXES, value, name, acceptFinite),
    round: (value) => unit(parts.round(unit(value))),
    write: (writer, value) => parts.write(writer, unit(value)),
    read: (reader) => unit(parts.read(reader)),
    continuous: {
      tolerance,
      distance(first, second) {
        const [a, b] = [unit(first), unit(second)];
        const chord = norm(QUAT_AXES, (axis) => a[axis] - side(a, b) * b[axis]);
        return 4 * Math.asin(chord / 2);
      },
      shift(base, from, to, share) {
        const fromSide = side(base, from);
        const toSide = fromSide * side(from, to);
        const moved = (axis: keyof Quat): number =>
          base[axis] + (toSide * to[axis] - fromSide * from[axis]) * share;
        return unit(build(QUAT_AXES, moved));
      },
    },
  };
}
