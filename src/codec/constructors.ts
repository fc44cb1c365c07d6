import { block, type Code, quote } from "./code.js";

/** A property's name, and the expression that initialises it. */
export type Property = readonly [name: string, value: string];

/**
 * Declares a constructor of plain objects of `type`, and returns its name. With `given`, the constructor takes a
 * `value` of that type. src/wire/allocation.ts says why decoders use no literals.
 */
export function printConstructor(
  code: Code,
  hint: string,
  type: string,
  properties: readonly Property[],
  given?: string,
): string {
  // Assigning to a name that every object inherits would set the prototype, or fail where that is frozen.
  const statements = properties.map(([name, value]) =>
    name in Object.prototype ? `$.defineKey(this, ${quote(name)}, ${value});` : `this[${quote(name)}] = ${value};`,
  );
  const types = code.ts(given === undefined ? `<${type}>` : `<${type}, [${given}]>`);
  const init = `function (${given === undefined ? "" : "value"}) ${block(statements)}`;
  return code.constant(hint, `/* @__PURE__ */ $.constructorOf${types}(${init})`);
}
