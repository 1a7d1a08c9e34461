import { countCodec } from './codecs/discrete.js';
import type { Fields } from './field.js';
import { describeFields, type FieldInfo } from './record-type.js';

/** With the teleport slot, a mask of fields fits a small integer. */
const MAX_FIELDS = 30;
/** An entity's whole state fits one packet. */
const MAX_BYTES = 1000;

export class EntityType {
  /** The game's own fields. */
  readonly fields: readonly FieldInfo[];
  /** The tick of the last teleport. It replicates like a field, but games never see it. */
  readonly teleport: FieldInfo;
  readonly slots: readonly FieldInfo[];
  readonly effectMask: number;
  readonly continuousMask: number;
  private readonly ownerMask: number;
  private readonly othersMask: number;

  constructor(
    readonly name: string,
    readonly index: number,
    fields: Fields,
  ) {
    this.fields = describeFields(name, fields, ['button', 'press']);
    const count = this.fields.length;
    const bytes = this.fields.reduce((sum, { codec }) => sum + codec.maxBytes, 0);
    if (count > MAX_FIELDS || bytes > MAX_BYTES) {
      throw new RangeError(
        `${name} has ${count} fields that can take ${bytes} bytes; the limits are ${MAX_FIELDS} and ${MAX_BYTES}. Split it in two, or shorten its text.`,
      );
    }
    if (Object.hasOwn(fields, 'id')) {
      throw new TypeError(`${name}.id: every entity has an id already. Choose another name.`);
    }
    this.teleport = {
      codec: countCodec,
      kind: 'value',
      name: 'teleport',
      path: `${name}.teleport`,
      index: count,
      bit: 1 << count,
      audience: 'everyone',
    };
    this.slots = [...this.fields, this.teleport];
    this.effectMask = this.maskOf(({ kind }) => kind === 'effect');
    this.continuousMask = this.maskOf(({ codec }) => codec.continuous !== undefined);
    this.ownerMask = this.maskOf(({ audience }) => audience !== 'others');
    this.othersMask = this.maskOf(({ audience }) => audience !== 'owner');
  }

  visibleMask(isOwner: boolean): number {
    return isOwner ? this.ownerMask : this.othersMask;
  }

  slotsIn(mask: number): FieldInfo[] {
    return this.slots.filter(({ bit }) => mask & bit);
  }

  private maskOf(test: (field: FieldInfo) => boolean): number {
    return this.slots.reduce((mask, field) => (test(field) ? mask | field.bit : mask), 0);
  }
}
