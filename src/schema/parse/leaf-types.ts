// Parses the types that hold no other types.
import { invalid } from "../error.js";
import { excerpt, isInteger, type Json, stringMember } from "../json.js";
import { readLogicalType } from "../logical-type.js";
import type { EnumSchema, FixedSchema, LogicalType, NamedSchema, PrimitiveSchema, PrimitiveType } from "../model.js";
import { requireName } from "../names.js";
import { KNOWN_ATTRIBUTES, requireArray, requireMember, scalarAttributes, unknownAttributes } from "./attributes.js";
import { enumDefaultFlaws, symbolFlaws } from "./flaws.js";

export type Header = Omit<NamedSchema, "type" | "attributes">;

function validLogicalType(json: Json, type: string, size?: number): LogicalType | undefined {
  const logical = readLogicalType(json, type, size);
  return typeof logical === "string" ? undefined : logical;
}

export function parsePrimitive(json: Json, type: PrimitiveType): PrimitiveSchema {
  const logicalType = validLogicalType(json, type);
  const attributes = scalarAttributes(json, "primitive", logicalType);
  return { type, logicalType, location: json.location, attributes, json };
}

export function parseEnum(header: Header): EnumSchema {
  const { json, name } = header;
  const { items } = requireArray(requireMember(json, "symbols", `The enum ${name}`), "symbols");
  const symbols = new Set<string>();
  for (const item of items) {
    const symbol = requireName(item, "A symbol");
    if (symbols.has(symbol)) throw invalid(item, `The enum ${name} has the symbol ${symbol} twice.`, "Remove one.");
    symbols.add(symbol);
  }
  const declared = stringMember(json, "default");
  const fallback = declared !== undefined && symbols.has(declared) ? declared : undefined;
  const attributes = unknownAttributes(json, KNOWN_ATTRIBUTES.enum);
  const schema: EnumSchema = { type: "enum", ...header, attributes, symbols: [...symbols], default: fallback };
  return { ...schema, flaws: [...header.flaws, ...symbolFlaws(schema, items), ...enumDefaultFlaws(schema)] };
}

export function parseFixed(header: Header): FixedSchema {
  const { json, name } = header;
  const sizeJson = requireMember(json, "size", `The fixed ${name}`);
  const size = isInteger(sizeJson) ? Number(sizeJson.text) : -1;
  if (size < 0 || size >= 2 ** 31) {
    throw invalid(sizeJson, `${excerpt(sizeJson)} is not a size.`, "Write a whole number of bytes, without quotes.");
  }
  const logicalType = validLogicalType(json, "fixed", size);
  return { type: "fixed", ...header, attributes: scalarAttributes(json, "fixed", logicalType), size, logicalType };
}
