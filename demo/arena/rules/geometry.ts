/** Circles and rays among boxes. */
import type { Vec2 } from 'tautline';

export interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export const clamp = (value: number, min: number, max: number): number =>
  Math.max(min, Math.min(max, value));

export const distance = (a: Vec2, b: Vec2): number =>
  Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

export const bearing = (from: Vec2, to: Vec2): number => Math.atan2(to.y - from.y, to.x - from.x);

export const along = ({ x, y }: Vec2, angle: number, length: number): Vec2 => ({
  x: x + Math.cos(angle) * length,
  y: y + Math.sin(angle) * length,
});

export const centreOf = ({ x, y, width, height }: Box): Vec2 => ({
  x: x + width / 2,
  y: y + height / 2,
});

export const contains = (box: Box, { x, y }: Vec2): boolean =>
  x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;

/** Moves a circle out of the boxes by the shortest way, so that it slides along them. */
export function keepClear({ x, y }: Vec2, radius: number, boxes: readonly Box[]): Vec2 {
  for (const box of boxes) {
    const dx = x - clamp(x, box.x, box.x + box.width);
    const dy = y - clamp(y, box.y, box.y + box.height);
    const gap = Math.sqrt(dx * dx + dy * dy);
    if (gap >= radius) continue;
    if (gap > 0) {
      x += dx * (radius / gap - 1);
      y += dy * (radius / gap - 1);
    } else if (box.width < box.height) {
      // A door has shut on it.
      x = x < centreOf(box).x ? box.x - radius : box.x + box.width + radius;
    } else {
      y = y < centreOf(box).y ? box.y - radius : box.y + box.height + radius;
    }
  }
  return { x, y };
}

/** How far a ray gets, up to `range`, before it meets a box. */
export function clearance(from: Vec2, angle: number, range: number, boxes: readonly Box[]): number {
  const dx = Math.cos(angle);
  const dy = Math.sin(angle);
  let nearest = range;
  for (const box of boxes) {
    const left = (box.x - from.x) / dx;
    const right = (box.x + box.width - from.x) / dx;
    const top = (box.y - from.y) / dy;
    const bottom = (box.y + box.height - from.y) / dy;
    const enters = Math.max(0, Math.min(left, right), Math.min(top, bottom));
    const leaves = Math.min(Math.max(left, right), Math.max(top, bottom));
    if (enters <= leaves) nearest = Math.min(nearest, enters);
  }
  return nearest;
}

export function isInSight(from: Vec2, to: Vec2, boxes: readonly Box[]): boolean {
  const length = distance(from, to);
  return clearance(from, bearing(from, to), length, boxes) === length;
}
