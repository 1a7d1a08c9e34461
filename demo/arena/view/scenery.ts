/** Draws the building: the floor, the walls, and the vaults with their doors. */
import type { EffectState, Vec2 } from 'tautline';
import { type Box, centreOf } from '../rules/geometry.js';
import { BOOST_SPOTS, HEIGHT, type VaultSite, WALLS, WIDTH } from '../rules/layout.js';
import { SIGHT } from '../rules/tuning.js';
import { COLOURS } from './colours.js';
import { label, ring } from './shapes.js';

type Context = CanvasRenderingContext2D;

const GRID_METRES = 2;
const CLOSING_WARNING_MS = 2000;

/** It is lit as far as a runner at `eye` can see. */
export function paintFloor(context: Context, eye: Vec2): void {
  context.fillStyle = COLOURS.void;
  context.fillRect(-10 * WIDTH, -10 * HEIGHT, 21 * WIDTH, 21 * HEIGHT);
  const light = context.createRadialGradient(eye.x, eye.y, SIGHT - 5, eye.x, eye.y, SIGHT);
  light.addColorStop(0, COLOURS.light);
  light.addColorStop(1, COLOURS.floor);
  context.fillStyle = light;
  context.fillRect(0, 0, WIDTH, HEIGHT);

  context.fillStyle = COLOURS.grid;
  for (let x = GRID_METRES; x < WIDTH; x += GRID_METRES) context.fillRect(x, 0, 0.04, HEIGHT);
  for (let y = GRID_METRES; y < HEIGHT; y += GRID_METRES) context.fillRect(0, y, WIDTH, 0.04);
  for (const spot of BOOST_SPOTS) ring(context, spot, 0.85, `${COLOURS.boost}40`);
}

export function paintWalls(context: Context): void {
  const layer = (lift: number, colour: string): void => {
    context.fillStyle = colour;
    for (const { x, y, width, height } of WALLS) {
      context.beginPath();
      context.roundRect(x, y - lift, width, height, 0.15);
      context.fill();
    }
  };
  layer(0, COLOURS.wallSide);
  layer(0.25, COLOURS.wall);
}

export function paintVault(
  context: Context,
  { floor, doors }: VaultSite,
  open: EffectState,
  timeMs: number,
): void {
  const fill = ({ x, y, width, height }: Box, inset: number, colour: string): void => {
    const [dx, dy] = width < height ? [inset, 0] : [0, inset];
    context.fillStyle = colour;
    context.fillRect(x + dx, y + dy, width - 2 * dx, height - 2 * dy);
  };
  const isClosing = open.active && open.remainingMs < CLOSING_WARNING_MS;
  const isBlinking = Math.floor(timeMs / 250) % 2 === 0;
  const colour = isClosing || !(open.active || open.pending) ? COLOURS.danger : COLOURS.jewel;

  fill(floor, 0, `${COLOURS.jewel}${open.active ? '14' : '08'}`);
  const sign = open.active ? `${Math.ceil(open.remainingMs / 1000)}` : 'VAULT';
  label(context, centreOf(floor), sign, open.active ? 1.6 : 0.7, `${COLOURS.jewel}55`);
  for (const door of doors) {
    const isLit = (isClosing || open.pending) && isBlinking;
    fill(door, 0, `${colour}${isLit ? '66' : open.active ? '14' : '33'}`);
    if (!open.active) fill(door, 0.36, colour);
  }
}
