/** Ways round the walls, for bots: a breadth-first search over squares of one metre. */
import type { Vec2 } from 'tautline';
import { type Box, isInSight } from './geometry.js';
import { HEIGHT, WIDTH } from './layout.js';

const UNSEEN = -1;
const BLOCKED = -2;

const squareAt = ({ x, y }: Vec2): number => Math.floor(y) * WIDTH + Math.floor(x);
const middleOf = (square: number): Vec2 => ({
  x: (square % WIDTH) + 0.5,
  y: Math.floor(square / WIDTH) + 0.5,
});

/** The shortest ways from one place to every other. */
export class Paths {
  private readonly steps = new Int16Array(WIDTH * HEIGHT).fill(UNSEEN);
  private readonly cameFrom = new Int16Array(WIDTH * HEIGHT);

  constructor(
    private readonly from: Vec2,
    private readonly obstacles: readonly Box[],
  ) {
    const { steps, cameFrom } = this;
    for (const { x, y, width, height } of obstacles) {
      if (x < 0 || x >= WIDTH) continue; // The fence stands outside the squares.
      for (let row = y; row < y + height; row++) {
        steps.fill(BLOCKED, row * WIDTH + x, row * WIDTH + x + width);
      }
    }
    const queue = [squareAt(from)];
    steps[squareAt(from)] = 0;
    const reach = (next: number, square: number): void => {
      if (steps[next] !== UNSEEN) return;
      steps[next] = (steps[square] as number) + 1;
      cameFrom[next] = square;
      queue.push(next);
    };
    for (const square of queue) {
      if (square % WIDTH > 0) reach(square - 1, square);
      if (square % WIDTH < WIDTH - 1) reach(square + 1, square);
      if (square >= WIDTH) reach(square - WIDTH, square);
      if (square < WIDTH * (HEIGHT - 1)) reach(square + WIDTH, square);
    }
  }

  /** Infinity if there is no way. */
  stepsTo(place: Vec2): number {
    const steps = this.steps[squareAt(place)] ?? BLOCKED;
    return steps < 0 ? Number.POSITIVE_INFINITY : steps;
  }

  /** The furthest point on the way to `place` that can be run to in a straight line. */
  headFor(place: Vec2): Vec2 {
    let point = place;
    while (this.stepsTo(point) > 1 && !isInSight(this.from, point, this.obstacles)) {
      if (this.stepsTo(point) === Number.POSITIVE_INFINITY) return this.from;
      point = middleOf(this.cameFrom[squareAt(point)] as number);
    }
    return point;
  }
}
