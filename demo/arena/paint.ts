/** Draws one frame of the arena. */
import type { Seen, ShapeOf } from 'tautline';
import type { Frame } from 'tautline/client';
import type arena from './game.js';
import { RECHARGE_MS } from './game.js';
import { HEIGHT, PLAYER_RADIUS, WALLS, WIDTH } from './layout.js';

type Arena = ShapeOf<typeof arena>;

const SEAT_COLOURS = [
  '#4cc9f0',
  '#ff8c61',
  '#8ce99a',
  '#f783ac',
  '#ffd43b',
  '#b197fc',
  '#63e6be',
  '#e9ecef',
];
const TURN = 2 * Math.PI;

export function paint(canvas: HTMLCanvasElement, frame: Frame<Arena>): void {
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  if (canvas.width !== width) {
    canvas.width = width;
    canvas.height = Math.round((width * HEIGHT) / WIDTH);
  }
  context.setTransform(width / WIDTH, 0, 0, width / WIDTH, 0, 0);
  context.clearRect(0, 0, WIDTH, HEIGHT);

  context.fillStyle = '#33415c';
  for (const wall of WALLS) {
    context.beginPath();
    context.roundRect(wall.x, wall.y, wall.width, wall.height, 0.15);
    context.fill();
  }
  for (const player of frame.all('player'))
    paintPlayer(context, player, player.id === frame.me?.id);
}

function paintPlayer(
  context: CanvasRenderingContext2D,
  { seat, name, position, facing, dashing, recharging }: Seen<Arena, 'player'>,
  isMe: boolean,
): void {
  const disc = (x: number, radius: number, fill: string): void => {
    context.fillStyle = fill;
    context.beginPath();
    context.arc(x, 0, radius, 0, TURN);
    context.fill();
  };
  const colour = SEAT_COLOURS[seat] as string;
  context.save();
  context.translate(position.x, position.y);

  if (isMe) {
    const charge = 1 - (recharging?.remainingMs ?? 0) / RECHARGE_MS;
    context.strokeStyle = charge < 1 ? '#ffffff55' : '#ffffff';
    context.lineWidth = 0.08;
    context.beginPath();
    context.arc(0, 0, PLAYER_RADIUS + 0.22, -TURN / 4, (charge - 0.25) * TURN);
    context.stroke();
  }
  context.save();
  // Drawn large and scaled down, because browsers round a font's size to whole pixels.
  context.scale(0.02, 0.02);
  context.font = '600 28px system-ui';
  context.textAlign = 'center';
  context.fillStyle = colour;
  context.fillText(name, 0, -56);
  context.restore();

  context.rotate(facing);
  if (dashing.active) {
    for (const back of [1, 2, 3]) disc(-0.4 * back, PLAYER_RADIUS - 0.1 * back, `${colour}33`);
  }
  disc(0, PLAYER_RADIUS, colour);
  disc(0.3, 0.14, '#10151f');
  context.restore();
}
