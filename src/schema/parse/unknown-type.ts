import { SchemaError } from "../error.js";
import type { Json } from "../json.js";
import { isLogicalTypeName, underlyingTypeOf } from "../logical-type.js";
import { PRIMITIVE_TYPES } from "../model.js";
import { shortNameOf } from "../names.js";
import { didYouMean } from "../suggest.js";

const COMPLEX_TYPES = ["record", "enum", "array", "map", "fixed"];

/** What other languages call Avro's types. */
const FOREIGN_NAMES = new Map([
  ...["integer", "int32", "short"].map((name) => [name, "int"] as const),
  ...["int64", "bigint"].map((name) => [name, "long"] as const),
  ...["number", "float64"].map((name) => [name, "double"] as const),
  ...["str", "text", "varchar"].map((name) => [name, "string"] as const),
  ["bool", "boolean"],
  ["binary", "bytes"],
  ["list", "array"],
  ["object", "record"],
]);

const HERE = "Define it where it is first used";

/** Where a missing type can be defined, which depends on where the caller looks. */
export const DEFINE_IT = {
  inTree: `${HERE}, or in another .avsc file of this version or of the tree's root.`,
  beside: `${HERE}, or in another .avsc file beside this one.`,
  besideOrShared: `${HERE}, or in an .avsc file beside this one or in the tree's root.`,
  importedOrShared: "Define it in this file, in one that IDL imports, or in an .avsc file in the tree's root.",
  belowFolder: `${HERE}, or in another .avsc file below the folder that --from names.`,
  withoutFolder: `${HERE}.`,
  inReferences: `${HERE}, or in one of the schema's references.`,
  byReferences: `${HERE}, or give the schema that defines it: parseSchema(text, { references }).`,
  byParsing: `${HERE}, or call parseSchema(text, { references }) with the schema that defines it, and pass the result.`,
  atWriter: "Whatever wrote the file left its definition out.",
} as const;

function advice(name: string, definedNames: readonly string[]): string | undefined {
  if (COMPLEX_TYPES.includes(name)) {
    return `Nest it in an object of its own, with its attributes: "type": { "type": "${name}", ... }.`;
  }
  if (name === "union") return 'Write a union as an array of its branches: ["null", "string"].';
  const logical = name === "timestamp" ? "timestamp-millis" : name;
  if (isLogicalTypeName(logical)) {
    return `It is a logical type: write { "type": "${underlyingTypeOf(logical)}", "logicalType": "${logical}" }.`;
  }
  const meant =
    definedNames.find((fullName) => shortNameOf(fullName) === shortNameOf(name)) ??
    FOREIGN_NAMES.get(name.toLowerCase());
  if (meant !== undefined) return `Did you mean "${meant}"?`;
  return didYouMean(name, [...PRIMITIVE_TYPES, ...COMPLEX_TYPES, ...definedNames, ...definedNames.map(shortNameOf)]);
}

export function unknownType(at: Json, name: string, definedNames: readonly string[], defineIt: string): SchemaError {
  return new SchemaError({
    code: "UNKNOWN_TYPE",
    typeName: name,
    message: `The type ${JSON.stringify(name)} is not defined.`,
    fix: advice(name.normalize("NFKC").trim(), definedNames) ?? defineIt,
    location: at.location,
  });
}
