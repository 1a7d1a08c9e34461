/** Finds where an avatar is, in a game that the overlay knows nothing about. */

export interface Position {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** An axis that is left out is 0. */
export type Vec3Like = Partial<Position>;

export const AXES = ['x', 'y', 'z'] as const;

function isPlace(value: unknown): value is Vec3Like {
  if (typeof value !== 'object' || value === null) return false;
  return AXES.some((axis) => typeof (value as Vec3Like)[axis] === 'number');
}

export function findPosition(avatar: object): Vec3Like | undefined {
  // A rotation has a w, and another entity has an id.
  const isVector = (value: unknown): value is Vec3Like =>
    isPlace(value) && !('w' in value || 'id' in value);
  if ('position' in avatar && isVector(avatar.position)) return avatar.position;
  return isPlace(avatar) ? avatar : Object.values(avatar).find(isVector);
}

export const complete = ({ x = 0, y = 0, z = 0 }: Vec3Like): Position => ({ x, y, z });
