/** Turns keys and a dragged finger into the game's inputs. */
import type { ShapeOf } from 'tautline';
import type { Client } from 'tautline/client';
import type arena from './game.js';

/** A drag this long is a stick pushed all the way. */
const FULL_DRAG_PIXELS = 50;

/** Until `signal` is aborted. */
export function bindControls(
  client: Client<ShapeOf<typeof arena>>,
  surface: HTMLElement,
  signal: AbortSignal,
): void {
  const down = new Set<string>();
  const axis = (negative: string[], positive: string[]): number =>
    Number(positive.some((key) => down.has(key))) - Number(negative.some((key) => down.has(key)));
  const steer = (): void => {
    const x = axis(['KeyA', 'ArrowLeft'], ['KeyD', 'ArrowRight']);
    const y = axis(['KeyW', 'ArrowUp'], ['KeyS', 'ArrowDown']);
    client.hold({ move: { x, y } });
  };

  addEventListener(
    'keydown',
    ({ code, repeat }) => {
      if (code === 'Space' && !repeat) client.press('dash');
      down.add(code);
      steer();
    },
    { signal },
  );
  addEventListener(
    'keyup',
    ({ code }) => {
      down.delete(code);
      steer();
    },
    { signal },
  );
  // A key that is released in another window sends no keyup here.
  addEventListener(
    'blur',
    () => {
      down.clear();
      steer();
    },
    { signal },
  );

  let grip: PointerEvent | undefined;
  surface.addEventListener(
    'pointerdown',
    (event) => {
      surface.setPointerCapture(event.pointerId);
      if (grip) client.press('dash');
      else grip = event;
    },
    { signal },
  );
  surface.addEventListener(
    'pointermove',
    ({ pointerId, clientX, clientY }) => {
      if (pointerId !== grip?.pointerId) return;
      const x = (clientX - grip.clientX) / FULL_DRAG_PIXELS;
      const y = (clientY - grip.clientY) / FULL_DRAG_PIXELS;
      client.hold({ move: { x, y } });
    },
    { signal },
  );
  surface.addEventListener(
    'lostpointercapture',
    ({ pointerId }) => {
      if (pointerId !== grip?.pointerId) return;
      grip = undefined;
      steer();
    },
    { signal },
  );
}
