/** Checks that JSON from a peer has the shape that its type promises. */
import { LIMITS } from '../limits.js';

export type Check = (value: unknown) => boolean;
export type Checks = Readonly<Record<string, Check>>;

export const textUpTo =
  (length: number): Check =>
  (value) =>
    typeof value === 'string' && value.length <= length;
export const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
export const shaped =
  (checks: Checks): Check =>
  (value) =>
    typeof value === 'object' && value !== null && firstMisfit(checks, value) === undefined;
export const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);

export const text = textUpTo(LIMITS.frameBytes);
export const name = textUpTo(256);
export const count: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
export const flag: Check = (value) => typeof value === 'boolean';
/** An object that is passed on unread. A deeper one could overflow the stack of `JSON.stringify`. */
export const record: Check = (value) => shaped({})(value) && isNestedWithin(value, 32);

function isNestedWithin(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isNestedWithin(inner, depth - 1));
}

function firstMisfit(checks: Checks, given: object): string | undefined {
  return Object.keys(checks).find((key) => !checks[key]?.(Reflect.get(given, key)));
}

/** For what is made of a user's options: throws, naming the one that the other end would refuse. */
export function assertShaped(checks: Checks, given: object): void {
  const wrong = firstMisfit(checks, given);
  if (wrong) throw new TypeError(`The option ${wrong} has the wrong type, or is too long.`);
}

/** Undefined unless it fits. Unknown fields are dropped. */
export function pick<Shape>(checks: Checks, given: unknown): Shape | undefined {
  if (!shaped(checks)(given)) return undefined;
  const known = Object.keys(checks).map((key) => [key, Reflect.get(given as object, key)]);
  return Object.fromEntries(known) as Shape;
}

/** Undefined for a text frame that is not a well-formed signal of one of these types. */
export function decodeWith<Signal>(
  shapes: Readonly<Record<string, Checks>>,
  json: string,
): Signal | undefined {
  if (json.length > LIMITS.frameBytes) return undefined;
  try {
    const given = JSON.parse(json) as { readonly type: string };
    return Object.hasOwn(shapes, given.type)
      ? pick({ type: name, ...shapes[given.type] }, given)
      : undefined;
  } catch {
    return undefined;
  }
}
