import { conversionOf, converterNameOf, isVariableDecimal } from "../src/codec/options.js";
import { quote } from "../src/codec/print/code.js";
import { printWrapped, shapeOf } from "../src/codec/unions.js";
import { type FixedSchema, isNamed, type NamedSchema, type PrimitiveSchema, type Schema } from "../src/schema/model.js";
import { isAvroName } from "../src/schema/names.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { aliasOf } from "./converters.js";

/** Prints a field's key in an interface. */
export function memberKey(name: string): string {
  return isAvroName(name) ? name : quote(name);
}

export function scalarType(schema: PrimitiveSchema | FixedSchema, options: ValueOptions): string {
  const conversion = conversionOf(schema, options);
  if (conversion) return conversion.type;
  switch (schema.type) {
    case "long":
      return options.longs ?? "bigint";
    case "int":
    case "float":
    case "double":
      return "number";
    case "bytes":
    case "fixed":
      return options.values === "avsc" ? "$.Bytes" : "Uint8Array";
    case "null":
    case "boolean":
    case "string":
      return schema.type;
  }
}

/** Prints the TypeScript types that a value of the schema may have: one, or one for each branch of a union. */
export function alternativesOf(schema: Schema, options: ValueOptions, nameOf: (type: NamedSchema) => string): string[] {
  const name = converterNameOf(schema, options);
  return name === undefined
    ? unconvertedOf(schema, options, nameOf)
    : [`$.Converted<typeof ${aliasOf(name, options)}>`];
}

/** Like `alternativesOf`, but ignores the schema's own converter. These are the types that the converter is given. */
export function unconvertedOf(schema: Schema, options: ValueOptions, nameOf: (type: NamedSchema) => string): string[] {
  const typeOf = (inner: Schema): string => typeText(inner, options, nameOf);
  if (isVariableDecimal(schema, options)) return ["string"];
  if (isNamed(schema)) return [nameOf(schema)];
  switch (schema.type) {
    case "array":
      return [schema.items.type === "union" ? `(${typeOf(schema.items)})[]` : `${typeOf(schema.items)}[]`];
    case "map": {
      const values = typeOf(schema.values);
      return [options.maps === "object" ? `{ [key: string]: ${values} }` : `Map<string, ${values}>`];
    }
    case "union": {
      const shape = shapeOf(schema, options);
      const types = schema.branches.map((branch, index) => printWrapped(shape, index, typeOf(branch), ";"));
      return [...types.filter((type) => type !== "null"), ...types.filter((type) => type === "null")];
    }
    default:
      return [scalarType(schema, options)];
  }
}

export function typeText(schema: Schema, options: ValueOptions, nameOf: (type: NamedSchema) => string): string {
  return alternativesOf(schema, options, nameOf).join(" | ") || "never";
}
