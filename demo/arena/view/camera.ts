/** Which part of the arena fills the window, and where a place in it is on the screen. */
import type { Vec2 } from 'tautline';

/** Any window shows as much floor as a square this wide, whatever its shape. */
const SPAN_METRES = 25;
const MAX_PIXEL_RATIO = 2;

export class Camera {
  private centre: Vec2 = { x: 0, y: 0 };
  private pixelsPerMetre = 1;

  constructor(readonly canvas: HTMLCanvasElement) {}

  /** Returns the canvas's context, set up to draw in metres. */
  lookAt({ x, y }: Vec2, spanMetres: number = SPAN_METRES): CanvasRenderingContext2D {
    const { canvas } = this;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const width = Math.round(innerWidth * ratio);
    const height = Math.round(innerHeight * ratio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });

    this.pixelsPerMetre = Math.max(1, Math.sqrt(innerWidth * innerHeight) / spanMetres);
    this.centre = { x, y };

    const context = canvas.getContext('2d', { alpha: false }) as CanvasRenderingContext2D;
    const origin = this.toScreen({ x: 0, y: 0 });
    const scale = this.pixelsPerMetre * ratio;
    context.setTransform(scale, 0, 0, scale, origin.x * ratio, origin.y * ratio);
    return context;
  }

  /** In CSS pixels from the window's top left corner. */
  toScreen({ x, y }: Vec2): Vec2 {
    return {
      x: innerWidth / 2 + (x - this.centre.x) * this.pixelsPerMetre,
      y: innerHeight / 2 + (y - this.centre.y) * this.pixelsPerMetre,
    };
  }
}
