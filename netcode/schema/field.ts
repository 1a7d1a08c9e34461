/** The field types that a definition is made of. */
import type { Codec } from './codecs/codec.js';
import {
  boolCodec,
  countCodec,
  enumCodec,
  idCodec,
  intCodec,
  textCodec,
} from './codecs/discrete.js';
import { angleCodec, type FloatOptions, floatCodec, type Precision } from './codecs/float.js';
import { listCodec } from './codecs/list.js';
import { type Quat, quatCodec } from './codecs/quaternion.js';
import { stickCodec, type Vec2, type Vec3, vectorCodec } from './codecs/vector.js';
import { spansCodec } from './spans.js';

export type Audience = 'everyone' | 'owner' | 'others';

/** An `aim` has no resting value, so a guessed input keeps it. */
export type FieldKind = 'value' | 'aim' | 'effect' | 'ref' | 'list' | 'button' | 'press';

/** Stands for `t.effect()` in types, where it becomes an `Effect` or an `EffectState`. */
export interface EffectMark {
  readonly isEffect: true;
}

/** Stands for `t.ref(name)` in types, where it becomes that entity or null. */
export interface RefMark<Name extends string> {
  readonly refersTo: Name;
}

export interface FieldSpec {
  readonly codec: Codec;
  readonly kind: FieldKind;
  readonly initialOnly?: boolean;
  /** For a reference, or a list of them. */
  readonly refersTo?: string;
  /** For a list. */
  readonly item?: Codec;
}

export class Field<Value = unknown, SeenBy extends Audience = Audience> {
  /** Only carries the type. */
  declare readonly value?: Value;

  constructor(
    readonly spec: FieldSpec,
    readonly audience: SeenBy,
  ) {}

  /** Sent only to the entity's owner. */
  ownerOnly(): Field<Value, 'owner'> {
    return new Field(this.spec, 'owner');
  }

  /** Sent to everyone but the entity's owner. */
  skipOwner(): Field<Value, 'others'> {
    return new Field(this.spec, 'others');
  }

  /** Set when the entity is spawned, and fixed from then on. */
  initialOnly(): Field<Value, SeenBy> {
    return new Field({ ...this.spec, initialOnly: true }, this.audience);
  }
}

export type Fields = Readonly<Record<string, Field>>;
type Public<Value> = Field<Value, 'everyone'>;

function field<Value>(codec: Codec<Value>, kind: FieldKind = 'value'): Public<Value> {
  return new Field({ codec, kind }, 'everyone');
}

export const t = {
  bool: (): Public<boolean> => field(boolCodec),
  int: (min: number, max: number): Public<number> => field(intCodec(min, max)),
  /** Default precision 0.01. With `min` and `max` it takes fewer bits. */
  float: (options: FloatOptions = {}): Public<number> => field(floatCodec(options)),
  enum: <const Name extends string>(names: readonly Name[]): Public<Name> =>
    field(enumCodec(names)),
  /** `maxLength` counts as `String.length` does. */
  text: (maxLength: number): Public<string> => field(textCodec(maxLength)),
  vec2: (options: FloatOptions = {}): Public<Vec2> => field(vectorCodec(2, options)),
  vec3: (options: FloatOptions = {}): Public<Vec3> => field(vectorCodec(3, options)),
  /** Radians; default precision 0.001. */
  angle: (options: Precision = {}): Public<number> => field(angleCodec(options), 'aim'),
  /** A rotation; default precision 0.002 radians. */
  quat: (options: Precision = {}): Public<Quat> => field(quatCodec(options), 'aim'),
  /** Another entity, or null once it has gone. */
  ref: <const Name extends string>(refersTo: Name): Public<RefMark<Name>> =>
    new Field({ codec: countCodec, kind: 'ref', refersTo }, 'everyone'),
  /** The `id` of an entity or a player, for where a `t.ref` cannot go: inputs, actions, messages. */
  id: (): Public<number> => field(idCodec),
  /** At most `maxLength` values of one type. It can be changed in place, like an array. */
  list<Item>(item: Public<Item>, maxLength: number): Public<Item[]> {
    if (!(item instanceof Field && ['value', 'aim', 'ref'].includes(item.spec.kind))) {
      throw new TypeError('t.list: give the type of its items, which cannot be lists or effects.');
    }
    if (item.audience !== 'everyone' || item.spec.initialOnly) {
      throw new TypeError('t.list: put the condition on the list, not on its items.');
    }
    const { codec, refersTo } = item.spec;
    const spec = { codec: listCodec(codec, maxLength), item: codec, refersTo };
    return new Field({ ...spec, kind: 'list' }, 'everyone');
  },
  /** Something that holds for a time known to both sides: a buff, a stun, a closed door. */
  effect: (): Public<EffectMark> => new Field({ codec: spansCodec, kind: 'effect' }, 'everyone'),

  /** An input: a direction whose length is clamped to 1. */
  stick: (): Public<Vec2> => field(stickCodec()),
  /** An input: true while held, and for one tick at least. */
  button: (): Public<boolean> => field(boolCodec, 'button'),
  /** An input: true for exactly one tick for each `client.press`. */
  press: (): Public<boolean> & { readonly isPress: true } =>
    field(boolCodec, 'press') as Public<boolean> & { readonly isPress: true },
};
