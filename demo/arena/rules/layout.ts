/** The arena's floor plan, in metres, with y pointing down. */
import type { Vec2 } from 'tautline';
import type { Box } from './geometry.js';

export interface VaultSite {
  readonly name: string;
  readonly floor: Box;
  readonly doors: readonly Box[];
}

export const WIDTH = 52;
export const HEIGHT = 32;

const box = (x: number, y: number, width: number, height: number): Box => ({ x, y, width, height });
const flipX = (it: Box): Box => ({ ...it, x: WIDTH - it.x - it.width });
const flipY = (it: Box): Box => ({ ...it, y: HEIGHT - it.y - it.height });

const NORTH_WEST = [
  box(4, 11, 3, 1),
  box(10, 11, 3, 1),
  box(12, 11, 1, 3),
  box(7, 5, 6, 1),
  box(18, 4, 1, 5),
  box(18, 8, 4, 1),
  box(18, 12, 2, 2),
];
const WEST = [...NORTH_WEST, ...NORTH_WEST.map(flipY), box(4, 11, 1, 10), box(-1, -1, 1, 34)];
const NORTH = [box(24, 4, 4, 1), box(-1, -1, 54, 1)];

export const WALLS: readonly Box[] = [
  ...WEST,
  ...WEST.map(flipX),
  ...NORTH,
  ...NORTH.map(flipY),
  box(25, 14, 2, 4),
];

const VAULT_FLOOR = box(4, 11, 9, 10);
const VAULT_DOORS = [box(7, 11, 3, 1), box(7, 20, 3, 1), box(12, 14, 1, 4)];

export const VAULTS: readonly VaultSite[] = [
  { name: 'West', floor: VAULT_FLOOR, doors: VAULT_DOORS },
  { name: 'East', floor: flipX(VAULT_FLOOR), doors: VAULT_DOORS.map(flipX) },
];

export const BOOST_SPOTS: readonly Vec2[] = [
  { x: 26, y: 10.5 },
  { x: 26, y: 21.5 },
  { x: 3, y: 3 },
  { x: 49, y: 3 },
  { x: 3, y: 29 },
  { x: 49, y: 29 },
];

/** One for each seat. */
export const STARTS: readonly Vec2[] = [
  { x: 22, y: 16 },
  { x: 30, y: 16 },
  { x: 15, y: 7 },
  { x: 37, y: 25 },
  { x: 37, y: 7 },
  { x: 15, y: 25 },
  { x: 26, y: 2 },
  { x: 26, y: 30 },
];

export const siteOf = ({ site }: { readonly site: number }): VaultSite => VAULTS[site] as VaultSite;
