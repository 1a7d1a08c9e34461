/** The arena's floor plan, in metres, with y pointing down. */
import type { Vec2 } from 'tautline';

export interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export const WIDTH = 32;
export const HEIGHT = 20;
export const PLAYER_RADIUS = 0.6;

export const WALLS: readonly Box[] = [
  { x: 6, y: 4, width: 5, height: 1 },
  { x: 21, y: 4, width: 5, height: 1 },
  { x: 6, y: 15, width: 5, height: 1 },
  { x: 21, y: 15, width: 5, height: 1 },
  { x: 15, y: 7, width: 2, height: 6 },
];

export const STARTS: readonly Vec2[] = [
  { x: 4, y: 10 },
  { x: 28, y: 10 },
  { x: 16, y: 2.5 },
  { x: 16, y: 17.5 },
  { x: 3, y: 2.5 },
  { x: 29, y: 17.5 },
  { x: 29, y: 2.5 },
  { x: 3, y: 17.5 },
];

const clamp = (value: number, min: number, max: number): number =>
  Math.max(min, Math.min(max, value));

/** Moves a player out of the walls by the shortest way, so that they slide along them. */
export function keepClear(position: Vec2): Vec2 {
  let x = clamp(position.x, PLAYER_RADIUS, WIDTH - PLAYER_RADIUS);
  let y = clamp(position.y, PLAYER_RADIUS, HEIGHT - PLAYER_RADIUS);
  for (const wall of WALLS) {
    const dx = x - clamp(x, wall.x, wall.x + wall.width);
    const dy = y - clamp(y, wall.y, wall.y + wall.height);
    const distance = Math.sqrt(dx * dx + dy * dy);
    if (distance === 0 || distance >= PLAYER_RADIUS) continue;
    x += dx * (PLAYER_RADIUS / distance - 1);
    y += dy * (PLAYER_RADIUS / distance - 1);
  }
  return { x, y };
}
