import type { Parts } from '../../schema/codecs/codec.js';
import type { Quat } from '../../schema/codecs/quaternion.js';
import type { Cell } from './cell.js';

/** Accessors are own properties, so that spreading and JSON work. */
export class VectorHandle {
  static readonly #accessors: [string, PropertyDescriptor][] = [
    VectorHandle.#axis('x', 0, function (this: VectorHandle) {
      return this.#value.x;
    }),
    VectorHandle.#axis('y', 1, function (this: VectorHandle) {
      return this.#value.y;
    }),
    VectorHandle.#axis('z', 2, function (this: VectorHandle) {
      return this.#value.z;
    }),
    VectorHandle.#axis('w', 3, function (this: VectorHandle) {
      return this.#value.w;
    }),
  ];
  readonly #cell: Cell;
  readonly #parts: Parts;
  readonly #path: string;

  constructor(cell: Cell, parts: Parts, path: string) {
    this.#cell = cell;
    this.#parts = parts;
    this.#path = path;
    for (const [axis, accessor] of VectorHandle.#accessors.slice(0, parts.count)) {
      Object.defineProperty(this, axis, accessor);
    }
  }

  static #axis(name: string, index: number, get: () => number): [string, PropertyDescriptor] {
    function set(this: VectorHandle, part: unknown): void {
      this.#cell.set(this.#parts.with(this.#value, index, part, this.#path));
    }
    return [name, { enumerable: true, get, set }];
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return this.#value;
  }

  get #value(): Quat {
    return this.#cell.get() as Quat;
  }
}
