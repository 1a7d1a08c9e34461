/** The object that the game's code holds for an entity. Its accessors lead to a backing. */
import { wrongKind } from '../game/codecs/codec.js';
import type { EntityType } from '../game/entity-type.js';
import type { FieldInfo } from '../game/record-type.js';
import { type Backing, writerOf } from './backing.js';
import { EffectHandle } from './effect-handle.js';

type Vector = Readonly<Record<string, number>>;

/** Accessors are own properties, so that spreading and JSON work; one set serves a whole type. */
const accessorsByType = new WeakMap<EntityType, PropertyDescriptorMap>();

export class EntityView {
  readonly id: number;
  readonly #backing: Backing;
  /** Effects and vectors keep their identity, by field. */
  readonly #handles: (EffectHandle | VectorHandle | undefined)[] = [];

  constructor(backing: Backing) {
    this.id = backing.id;
    this.#backing = backing;
    const { type } = backing;
    const accessors = accessorsByType.get(type) ?? EntityView.#accessorsFor(type);
    accessorsByType.set(type, accessors);
    // Frozen, so that a misspelt field throws instead of quietly staying on this side.
    Object.freeze(Object.defineProperties(this, accessors));
  }

  /** What is stored for a value that the game gives. Throws if it does not fit the field. */
  static toStored(field: FieldInfo, value: unknown): unknown {
    if (field.kind === 'effect') {
      throw new TypeError(`${field.path} is an effect. Call its start, extend or cancel.`);
    }
    if (field.kind !== 'ref') return field.codec.accept(value, field.path);
    if (value === null) return 0;
    if (value instanceof EntityView && value.#backing.type.name === field.refersTo) return value.id;
    throw wrongKind(field.path, value, `a ${field.refersTo} or null`);
  }

  static #accessorsFor(type: EntityType): PropertyDescriptorMap {
    const accessors = type.fields.map((field): [string, PropertyDescriptor] => [
      field.name,
      {
        enumerable: true,
        get(this: EntityView): unknown {
          return this.#get(field);
        },
        set(this: EntityView, value: unknown): void {
          this.#set(field, value);
        },
      },
    ]);
    return Object.fromEntries(accessors);
  }

  /** Node would print `[Getter/Setter]` for every field. */
  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { ...this };
  }

  #get(field: FieldInfo): unknown {
    const backing = this.#backing;
    const value = backing.read(field);
    if (value === undefined) return undefined;
    if (field.kind === 'ref') return backing.resolve(value as number);
    if (field.kind === 'effect') {
      this.#handles[field.index] ??= new EffectHandle(backing, field);
      return this.#handles[field.index];
    }
    if (!field.codec.axes || !backing.writer) return value;
    this.#handles[field.index] ??= new VectorHandle(backing, field);
    return this.#handles[field.index];
  }

  #set(field: FieldInfo, value: unknown): void {
    const writer = writerOf(this.#backing, field);
    const stored = EntityView.toStored(field, value);
    const handle = this.#handles[field.index];
    if (handle instanceof VectorHandle && handle !== value) {
      VectorHandle.detach(handle);
      this.#handles[field.index] = undefined;
    }
    writer.write(field, stored);
  }
}

/** Lets `pos.x = 1` reach the field. */
class VectorHandle {
  static readonly #accessors = Object.fromEntries(
    ['x', 'y', 'z', 'w'].map((axis): [string, PropertyDescriptor] => [
      axis,
      {
        enumerable: true,
        get(this: VectorHandle): number | undefined {
          return this.#value[axis];
        },
        set(this: VectorHandle, part: number): void {
          this.#assign({ ...this.#value, [axis]: part });
        },
      },
    ]),
  );
  readonly #backing: Backing;
  readonly #field: FieldInfo;
  #detached: Vector | undefined;

  constructor(backing: Backing, field: FieldInfo) {
    this.#backing = backing;
    this.#field = field;
    for (const axis of field.codec.axes ?? []) {
      Object.defineProperty(this, axis, VectorHandle.#accessors[axis] as PropertyDescriptor);
    }
  }

  /** Once the field is given another vector, this one keeps its value, as a plain object would. */
  static detach(handle: VectorHandle): void {
    handle.#detached = handle.#value;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return this.#value;
  }

  get #value(): Vector {
    return this.#detached ?? (this.#backing.read(this.#field) as Vector);
  }

  #assign(vector: Vector): void {
    const field = this.#field;
    if (this.#detached) this.#detached = vector;
    else writerOf(this.#backing, field).write(field, field.codec.accept(vector, field.path));
  }
}
