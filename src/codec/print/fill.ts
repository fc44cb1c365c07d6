import type { Field, RecordSchema, Schema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { typesWithDefaults } from "../defaults.js";
import { isConverted } from "../options.js";
import { printUnwrapped, printWrapped, shapeOf } from "../unions.js";
import { block, type Code, type FunctionParts, keyOf, lines, printFieldAccess, quote } from "./code.js";
import { Literals } from "./literal.js";

/** Declares the function behind `create`, and returns its name. Wrong values pass through, for `encode` to report. */
export function printFiller(code: Code, root: Schema, options: ValueOptions): string {
  const literals = new Literals(code, options);
  const withDefaults = typesWithDefaults(root);
  const records = new Map<RecordSchema, string>();

  const parts = (body: string): FunctionParts => ({
    parameters: { value: "unknown" },
    returns: "unknown",
    locals: { fields: `const fields = value${code.ts(" as $.Fields")};` },
    body,
  });
  const declare = (...statements: string[]): string => code.function("fill$", parts(lines(statements)));
  const OBJECTS_ONLY = 'if (typeof value !== "object" || value === null) return value;';

  const functionOf = (schema: Schema): string => {
    // A converted value is complete, whatever it looks like.
    if (isConverted(schema, options)) return declare("return value;");
    switch (schema.type) {
      case "record":
        if (!records.has(schema)) records.set(schema, code.name(`fill$${schema.name}`));
        return records.get(schema)!;
      case "array":
        return declare(`return Array.isArray(value) ? value.map(${functionOf(schema.items)}) : value;`);
      case "map": {
        const entry = `([key, item]) => [key, ${functionOf(schema.values)}(item)]`;
        return options.maps === "object"
          ? declare(`return $.isObject(value) ? Object.fromEntries(Object.entries(value).map(${entry})) : value;`)
          : declare(`return $.isMap(value) ? new Map(Array.from(value, ${entry})) : value;`);
      }
      case "union": {
        const shape = shapeOf(schema, options);
        const { style, labels } = shape;
        // The union is `["null", T]`, and T's function passes null through.
        if (labels.every((label) => label === undefined))
          return functionOf(schema.branches.find((one) => withDefaults.has(one))!);
        const cases = schema.branches.flatMap((branch, index) => {
          if (!withDefaults.has(branch)) return [];
          const filled = fill(branch, printUnwrapped(shape, labels[index]!));
          return `case ${quote(labels[index]!)}: return ${printWrapped(shape, index, filled)};`;
        });
        return declare(OBJECTS_ONLY, `switch (${style.printedLabel}) ${block(cases, "default: return value;")}`);
      }
      default:
        return declare("return value;");
    }
  };
  const fill = (schema: Schema, value: string): string =>
    withDefaults.has(schema) ? `${functionOf(schema)}(${value})` : value;
  const property = (field: Field): string => {
    const given = printFieldAccess(field.name);
    const fallback = field.default ? `${given} === undefined ? ${literals.of(field.default)} : ` : "";
    return `${keyOf(field.name)}: ${fallback}${fill(field.type, given)},`;
  };

  const name = withDefaults.has(root) || root.type === "record" ? functionOf(root) : declare("return value;");
  for (const [record, recordName] of records) {
    code.define(recordName, parts(lines(OBJECTS_ONLY, `return ${block(record.fields.map(property))};`)));
  }
  return name;
}
