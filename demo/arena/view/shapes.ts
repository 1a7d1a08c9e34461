/** Simple shapes on a canvas, in metres. */
import type { Vec2 } from 'tautline';

type Context = CanvasRenderingContext2D;

export const TURN = 2 * Math.PI;

export function disc(context: Context, { x, y }: Vec2, radius: number, colour: string): void {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.fill();
}

export function ring(context: Context, { x, y }: Vec2, radius: number, colour: string): void {
  context.strokeStyle = colour;
  context.lineWidth = 0.07;
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.stroke();
}

export function line(context: Context, from: Vec2, to: Vec2, width: number, colour: string): void {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.lineCap = 'round';
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.lineTo(to.x, to.y);
  context.stroke();
}

/** `outline` is x and y in turn, measured from `at` in units of `size`. */
export function polygon(
  context: Context,
  at: Vec2,
  size: number,
  outline: readonly number[],
  colour: string,
): void {
  context.fillStyle = colour;
  context.beginPath();
  for (let i = 0; i < outline.length; i += 2) {
    const [x = 0, y = 0] = outline.slice(i, i + 2);
    context.lineTo(at.x + x * size, at.y + y * size);
  }
  context.fill();
}

export function label(
  context: Context,
  at: Vec2,
  text: string,
  size: number,
  colour: string,
): void {
  context.save();
  context.translate(at.x, at.y);
  // Drawn large and scaled down, because browsers round a font's size to whole pixels.
  context.scale(size / 32, size / 32);
  context.font = '700 32px system-ui, sans-serif';
  context.textAlign = 'center';
  context.textBaseline = 'middle';
  context.fillStyle = colour;
  // A name can be made of very wide characters.
  context.fillText(text, 0, 0, 320);
  context.restore();
}
