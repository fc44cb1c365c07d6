import type { Field, RecordSchema } from "../../schema/model.js";
import { type Fields, own } from "../../wire/values.js";

/**
 * Makes a record's template. Its copies have the fields in order, one hidden class, and `__proto__` as an own property.
 */
export function blankOf({ fields }: RecordSchema): Fields {
  return Object.fromEntries(fields.map(({ name }) => [name, null]));
}

/** A field of a value that a caller gave. */
export interface GivenField {
  readonly name: string;
  /** Whether every object has a property of that name, which must not be mistaken for a value. */
  readonly isInherited: boolean;
}

export function givenField({ name }: Field): GivenField {
  return { name, isInherited: name in Object.prototype };
}

export function valueIn(record: object, { name, isInherited }: GivenField): unknown {
  return isInherited ? own(record, name) : (record as Fields)[name];
}

/** Caches a function's result for each key. */
export function remembered<Key, Made>(make: (key: Key) => Made): (key: Key) => Made {
  const known = new Map<Key, Made>();
  return (key) => {
    let made = known.get(key);
    if (made === undefined) known.set(key, (made = make(key)));
    return made;
  };
}
