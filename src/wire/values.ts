// Tests and accessors for users' values. The tests go by class name as well as `instanceof`, so that values from
// another realm (jest, vm, an iframe) pass.

export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

export function isBytes(value: unknown): value is Uint8Array {
  return value instanceof Uint8Array || (ArrayBuffer.isView(value) && classOf(value) === "Uint8Array");
}

export type Fields = Readonly<Record<string, unknown>>;

export function isMap(value: unknown): value is ReadonlyMap<unknown, unknown> {
  return value instanceof Map || classOf(value) === "Map";
}

export function isObject(value: unknown): value is Fields {
  return classOf(value) === "Object";
}

/** Reads an own property. Use it for a field whose name every object inherits, such as `constructor`. */
export function own(record: object, name: string): unknown {
  return Object.prototype.hasOwnProperty.call(record, name) ? (record as Fields)[name] : undefined;
}

/** A field to read from a caller's record. */
export interface GivenField {
  readonly name: string;
  /** Whether every object inherits a property of that name, which must not be mistaken for a value. */
  readonly isInherited: boolean;
}

export function givenField(name: string): GivenField {
  return { name, isInherited: name in Object.prototype };
}

export function valueIn(record: object, { name, isInherited }: GivenField): unknown {
  return isInherited ? own(record, name) : (record as Fields)[name];
}

export function defineKey(object: object, key: string, value: unknown): void {
  Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Sets any key safely. Assigning `__proto__` sets the prototype, and `toString` throws if Object.prototype is frozen.
 */
export function setKey<T>(map: Record<string, T>, key: string, value: T): void {
  try {
    if (key !== "__proto__") map[key] = value;
    else defineKey(map, key, value);
  } catch {
    defineKey(map, key, value);
  }
}

/**
 * Stands in a default for text that has several spellings, such as "0.50" and "0.5". `isDefault` calls the returned
 * test. It is typed `never` so that it can stand in a literal of any type.
 */
export function spelling(text: unknown, normalize: (value: unknown) => unknown): never {
  return ((value: unknown) => value === text || normalize(value) === text) as never;
}

/** Whether a value equals a field's default. */
export function isDefault(value: unknown, fallback: unknown): boolean {
  if (typeof fallback === "function") return (fallback as (value: unknown) => boolean)(value);
  if (typeof fallback !== "object" || fallback === null) return Object.is(value, fallback);
  if (classOf(value) !== classOf(fallback)) return false;
  if (fallback instanceof Date) return Number(value) === Number(fallback);
  const entries = (of: unknown): ReadonlyMap<unknown, unknown> =>
    isMap(of) ? of : new Map(Object.entries(of as object));
  const actual = entries(value);
  const expected = entries(fallback);
  return actual.size === expected.size && [...expected].every(([key, item]) => isDefault(actual.get(key), item));
}

/**
 * Returns the JavaScript type that tells a union's branches apart when their values are unwrapped, as avsc's may be.
 */
export function kindOf(value: unknown): string {
  return Array.isArray(value) ? "array" : ArrayBuffer.isView(value) ? "bytes" : typeof value;
}

/** Returns an object's only key, which names the branch of a wrapped union value. */
export function soleKey(value: unknown): string | undefined {
  const keys = Object.keys(value ?? {});
  return keys.length === 1 ? keys[0] : undefined;
}
