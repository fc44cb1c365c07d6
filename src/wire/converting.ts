// Converters wrap a codec and leave it as it is: a value is converted after it is read, and converted back before it is
// written. So defaults, promotions and older versions never meet a user's type.
import type { Fill, Read, ValueOptions, Write } from "./codec.js";
import { convertedAt, type Converters, type Mapping, mappingOf, type Route } from "./converters.js";
import type { Fields } from "./values.js";

export function convertingRead(mapping: Mapping, read: Read<unknown>): Read<unknown> {
  return (r, p) => {
    const start = r.base + p;
    const value = convertedAt(mapping, read(r, p), start);
    r.resume();
    return value;
  };
}

export function convertingWrite({ toAvro }: Mapping, write: Write): Write {
  return (w, p, value) => write(w, p, toAvro(value));
}

export function convertingFill({ fromAvro }: Mapping, fill: Fill): Fill {
  return (init) => fromAvro(fill(init), init);
}

/** The member that `converted` adds to a protocol or a history. */
export interface Reconvertible<Made> {
  /** Returns the same generated code with other converters, so that a proof can leave out the user's own. */
  readonly withConverters: (converters: Converters) => Made;
}

/** Makes a generated protocol or history whose values pass through converters. A history has only `write`. */
export function converted<Made>(
  make: (parts: never) => Made,
  routes: readonly Route[],
  parts: Fields & { options: ValueOptions; write: Write; read?: Read<unknown>; fill?: Fill },
): Made {
  const { options, read, write, fill } = parts;
  const makeWith = (chosen: ValueOptions): Made => {
    const mapping = mappingOf(routes, chosen);
    return make({
      ...parts,
      options: chosen,
      read: read && convertingRead(mapping, read),
      write: convertingWrite(mapping, write),
      fill: fill && convertingFill(mapping, fill),
    } as never);
  };
  return { ...makeWith(options), withConverters: (converters: Converters) => makeWith({ ...options, converters }) };
}
