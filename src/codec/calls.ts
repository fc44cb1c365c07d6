// The table of logical types names functions of avrolve/wire. This prints calls to them, or binds them as closures.
import type { Call } from "../schema/logical-type.js";
import type { Read, Write } from "../wire/codec.js";
import * as wire from "../wire/index.js";

type AnyCall = readonly [name: keyof typeof wire, ...constants: (number | boolean | undefined)[]];

/** Prints a call. `given` is the code for the arguments that come before the constants. */
export function printCall([name, ...constants]: AnyCall, given: string): string {
  return `$.${name}(${[given, ...constants].join(", ")})`;
}

function functionOf(name: keyof typeof wire): (...given: unknown[]) => unknown {
  return wire[name] as (...given: unknown[]) => unknown;
}

export function linkRead([name, ...constants]: Call<[wire.Reader, number]>): Read<unknown> {
  const read = functionOf(name);
  return constants.length === 0 ? read : (r, p) => read(r, p, ...constants);
}

export function linkWrite([name, ...constants]: Call<[wire.Writer, number, unknown]>): Write {
  const write = functionOf(name);
  return (constants.length === 0 ? write : (w, p, value) => write(w, p, value, ...constants)) as Write;
}

/** Binds a `fromUnderlying` or `toUnderlying`. The result throws a Fault on a value that it cannot convert. */
export function linkConversion(call: Call<[unknown]> | undefined): (value: unknown) => unknown {
  if (!call) return (value) => value;
  const [name, ...constants] = call;
  const convert = functionOf(name);
  return (value) => convert(value, ...constants);
}
