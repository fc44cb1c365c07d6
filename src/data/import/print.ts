// Prints a schema as the text of a version, and compares two such texts.
import {
  entriesOf,
  type Entry,
  type Json,
  type JsonObject,
  objectNode,
  parseJson,
  printJson,
  stringMember,
  stringNode,
} from "../../schema/json.js";
import { meaningDigest } from "../../schema/meaning.js";
import { isPrimitiveType, PRIMITIVE_TYPES, type Schema } from "../../schema/model.js";
import { declaredName, namespaceOf, qualify, shortNameOf } from "../../schema/names.js";
import { DEFINING_TYPES } from "../../schema/parse/library.js";
import { layOut, schemaText } from "../../schema/print.js";

/** A reference to a type that has one of these names keeps its namespace. */
const TYPE_KEYWORDS: readonly string[] = [...PRIMITIVE_TYPES, "record", "enum", "fixed", "array", "map", "union"];

function withMember(json: Json, key: string, change: (value: Json) => Json): Json {
  if (json.kind !== "object") return json;
  const entries = entriesOf(json).map(([name, value]): Entry => [name, name === key ? change(value!) : value]);
  return objectNode(entries, json.location);
}

function withItems(json: Json, change: (item: Json) => Json): Json {
  return json.kind === "array" ? { ...json, items: json.items.map(change) } : json;
}

function withName(definition: JsonObject, fullName: string, enclosing: string): JsonObject {
  const { location } = definition;
  const namespace = namespaceOf(fullName);
  const name: Entry[] = [
    ["name", stringNode(shortNameOf(fullName), location)],
    ["namespace", namespace === enclosing ? undefined : stringNode(namespace, location)],
  ];
  const entries = entriesOf(definition).filter(([key]) => key !== "namespace");
  return objectNode(
    entries.flatMap((entry) => (entry[0] === "name" ? name : [entry])),
    location,
  );
}

/** As Java writes a schema: a definition or a reference gives its namespace only where that is not the enclosing one. */
function withRelativeNames(type: Json, enclosing: string): Json {
  if (type.kind === "array") return withItems(type, (branch) => withRelativeNames(branch, enclosing));
  if (type.kind !== "object") {
    const fullName = qualify(type.text, enclosing);
    const short = shortNameOf(fullName);
    if (isPrimitiveType(type.text) || enclosing === "" || namespaceOf(fullName) !== enclosing) return type;
    return stringNode(TYPE_KEYWORDS.includes(short) ? fullName : short, type.location);
  }
  const kind = stringMember(type, "type") ?? "";
  if (kind === "array" || kind === "map") {
    return withMember(type, kind === "array" ? "items" : "values", (inner) => withRelativeNames(inner, enclosing));
  }
  if (!DEFINING_TYPES.includes(kind)) return type;
  const fullName = declaredName(type, enclosing)!;
  const named = withName(type, fullName, enclosing);
  if (kind === "enum" || kind === "fixed") return named;
  return withMember(named, "fields", (fields) =>
    withItems(fields, (field) => withMember(field, "type", (inner) => withRelativeNames(inner, namespaceOf(fullName)))),
  );
}

export interface PrintOptions {
  /** Types that are only named. */
  readonly definedElsewhere?: readonly string[];
  /** Whether to spell names as Java does. IDL has no spelling of its own to keep. */
  readonly relativeNames?: boolean;
}

/** The text of an .avsc file. */
export function avscText(schema: Schema, { definedElsewhere = [], relativeNames = false }: PrintOptions): string {
  const json = parseJson(schemaText(schema, { definedElsewhere }), undefined);
  return `${layOut(relativeNames ? withRelativeNames(json, "") : json)}\n`;
}

function withSortedKeys(json: Json): Json {
  if (json.kind !== "object") return withItems(json, withSortedKeys);
  const entries = entriesOf(json).map(([key, value]): Entry => [key, withSortedKeys(value!)]);
  return objectNode(
    entries.sort(([a], [b]) => (a < b ? -1 : 1)),
    json.location,
  );
}

function normalText(schema: Schema): string {
  return printJson(withSortedKeys(withRelativeNames(parseJson(schemaText(schema), undefined), "")));
}

/** Whether docs and attributes are the same too, so that at most the layout and the spelling of names differ. */
export function hasSameText(one: Schema, other: Schema): boolean {
  return meaningDigest(one) === meaningDigest(other) && normalText(one) === normalText(other);
}
