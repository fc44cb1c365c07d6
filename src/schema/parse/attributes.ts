import { invalid } from "../error.js";
import { excerpt, type Json, type JsonArray, member, plainValue } from "../json.js";
import { LOGICAL_ATTRIBUTES, parameterNamesOf } from "../logical-type.js";
import type { LogicalType } from "../model.js";
import { closest } from "../suggest.js";

const NAMED = ["type", "name", "namespace", "aliases", "doc"];

/** What Avro defines on each kind of object. */
export const KNOWN_ATTRIBUTES = {
  primitive: ["type", ...LOGICAL_ATTRIBUTES],
  record: [...NAMED, "fields"],
  enum: [...NAMED, "symbols", "default"],
  fixed: [...NAMED, "size", ...LOGICAL_ATTRIBUTES],
  array: ["type", "items"],
  map: ["type", "values"],
  field: ["name", "type", "default", "doc", "aliases", "order"],
} satisfies Record<string, readonly string[]>;

export const NO_ATTRIBUTES: Readonly<Record<string, unknown>> = Object.freeze({});

export function unknownAttributes(json: Json, known: readonly string[]): Readonly<Record<string, unknown>> {
  if (json.kind !== "object") return NO_ATTRIBUTES;
  const entries: [string, unknown][] = [];
  for (const { key, value } of json.members.values()) {
    if (!known.includes(key)) entries.push([key, plainValue(value)]);
  }
  return entries.length === 0 ? NO_ATTRIBUTES : Object.fromEntries(entries);
}

/** A logical type that is ignored stays among the attributes, for tools that know it. */
export function scalarAttributes(
  json: Json,
  kind: "primitive" | "fixed",
  logicalType: LogicalType | undefined,
): Readonly<Record<string, unknown>> {
  if (json.kind !== "object") return NO_ATTRIBUTES;
  const understood = logicalType ? ["logicalType", ...parameterNamesOf(logicalType)] : [];
  const known = KNOWN_ATTRIBUTES[kind].filter((key) => !LOGICAL_ATTRIBUTES.includes(key) || understood.includes(key));
  return unknownAttributes(json, known);
}

/** Gives a required attribute. If it is missing, the error points at any key that looks like a misspelling of it. */
export function requireMember(json: Json, key: string, owner: string): Json {
  const value = member(json, key);
  if (value) return value;
  const members = json.kind === "object" ? json.members : undefined;
  const misspelt = members?.get(closest(key, members.keys()) ?? key);
  throw invalid(
    misspelt ?? json,
    `${owner} needs "${key}".`,
    misspelt ? `Did you mean "${key}" for "${misspelt.key}"?` : "Add it.",
  );
}

export function requireArray(json: Json, key: string): JsonArray {
  if (json.kind === "array") return json;
  throw invalid(json, `"${key}" is an array, not ${excerpt(json)}.`, "Put its entries in [ ].");
}

function requireString(json: Json, what: string): string {
  if (json.kind === "string") return json.text;
  throw invalid(json, `${what} is a string, not ${excerpt(json)}.`);
}

/** Any string may be an alias, so that a name that an older tool let through can be corrected. */
export function aliasesOf(json: Json): string[] {
  const aliases = member(json, "aliases");
  return aliases ? requireArray(aliases, "aliases").items.map((alias) => requireString(alias, "An alias")) : [];
}
