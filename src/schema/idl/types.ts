// IDL's annotations, type expressions and fields, each as the JSON that an .avsc file would hold.
import { invalid } from "../error.js";
import {
  entriesOf,
  type Entry,
  type Json,
  type JsonObject,
  type JsonScalar,
  objectNode,
  printJson,
  stringNode,
} from "../json.js";
import { readLogicalType } from "../logical-type.js";
import { isPrimitiveType } from "../model.js";
import { namespaceOf, shortNameOf } from "../names.js";
import { DEFINING_TYPES } from "../parse/library.js";
import type { Token, Tokens } from "./tokens.js";
import { readNumber, readValue } from "./values.js";

export type Annotation = readonly [name: string, value: Json];

export interface FieldType {
  readonly type: Json;
  /** Written with a question mark. */
  readonly optional: boolean;
}

const LOGICAL_KEYWORDS = new Map<string, readonly [type: string, logicalType: string]>([
  ["date", ["int", "date"]],
  ["time_ms", ["int", "time-millis"]],
  ["timestamp_ms", ["long", "timestamp-millis"]],
  ["local_timestamp_ms", ["long", "local-timestamp-millis"]],
  ["uuid", ["string", "uuid"]],
  ["decimal", ["bytes", "decimal"]],
]);

export function readName(tokens: Tokens, wanted = "a name"): JsonScalar {
  const { text, location } = tokens.expectKind("word", wanted);
  return stringNode(text.replaceAll("`", ""), location);
}

export function docOf({ doc, location }: Token): Json | undefined {
  return doc === undefined ? undefined : stringNode(doc, location);
}

/** Reads annotations. Of two with one name, the last wins. */
export function readAnnotations(tokens: Tokens): Annotation[] {
  const annotations = new Map<string, Json>();
  while (tokens.takeIf("@")) {
    const name = readName(tokens, "an annotation's name").text;
    tokens.expect("(");
    annotations.set(name, readValue(tokens));
    tokens.expect(")");
  }
  return [...annotations];
}

/** Normalises aliases as Java does: each once, without the type's own namespace, and left out if there are none. */
function aliasesFrom(list: Json, namespace: string): Json | undefined {
  if (list.kind !== "array") return list;
  const aliases = list.items.map((alias) =>
    alias.kind === "string" && namespace !== "" && namespaceOf(alias.text) === namespace
      ? { ...alias, text: shortNameOf(alias.text) }
      : alias,
  );
  const items = [...new Map(aliases.map((alias) => [printJson(alias), alias])).values()];
  return items.length > 0 ? { ...list, items } : undefined;
}

/**
 * An annotation may repeat what the syntax says, but not contradict it or stand in for it, as for the default of a
 * field that has none. `namespace` is that of a named type.
 */
export function annotated(
  own: readonly Entry[],
  annotations: readonly Annotation[],
  at: Pick<Json, "location">,
  namespace = "",
): JsonObject {
  const clash = annotations.find(([name, value]) =>
    own.some(([key, said]) => key === name && (!said || printJson(said) !== printJson(value))),
  );
  if (clash) {
    throw invalid(clash[1], `@${clash[0]} would override what the declaration says.`, "Remove the annotation.");
  }
  const added = annotations.map(([name, value]): Entry => {
    return [name, name === "aliases" ? aliasesFrom(value, namespace) : value];
  });
  return objectNode([...own, ...added], at.location);
}

/** Java spells out the scale of a decimal whose annotations give none. */
export function withScale(json: JsonObject, type: string, size?: number): JsonObject {
  const logical = json.members.has("scale") ? undefined : readLogicalType(json, type, size);
  if (typeof logical !== "object" || logical.name !== "decimal") return json;
  const { location } = json;
  return objectNode([...entriesOf(json), ["scale", { kind: "number", text: "0", location }]], location);
}

function readPrecisionAndScale(tokens: Tokens): Entry[] {
  const open = tokens.expect("(");
  const precision = readNumber(tokens);
  const scale: Json = tokens.takeIf(",") ? readNumber(tokens) : { kind: "number", text: "0", location: open.location };
  tokens.expect(")");
  const isWhole = /^\d+$/.test(precision.text) && /^\d+$/.test(scale.text);
  if (!isWhole || Number(precision.text) < Math.max(Number(scale.text), 1)) {
    throw invalid(
      precision,
      "A decimal's precision is a whole number from 1 up, and its scale lies between 0 and that.",
    );
  }
  return Object.entries({ precision, scale });
}

function readPlainType(tokens: Tokens): Json {
  const { text, location } = tokens.next;
  const name = readName(tokens, "a type");
  // A keyword is one only where its bracket follows. Elsewhere it is a type's name.
  if (text === "union" && tokens.takeIf("{")) {
    return { kind: "array", items: tokens.list("}", () => readType(tokens)), location };
  }
  if ((text === "array" || text === "map") && tokens.takeIf("<")) {
    const inner = tokens.nested(() => readType(tokens));
    tokens.expect(">");
    return objectNode(Object.entries({ type: name, [text === "array" ? "items" : "values"]: inner }), location);
  }
  if (DEFINING_TYPES.includes(text) && tokens.next.kind === "word" && /^[{(]/.test(tokens.peek(1).text)) {
    throw invalid(
      name,
      `IDL has no "${text}" within a type.`,
      "Declare the type beside the others, and use its name here.",
    );
  }
  const logical = LOGICAL_KEYWORDS.get(text);
  if (!logical || (text === "decimal" && tokens.next.text !== "(")) return name;
  const [type, logicalType] = logical.map((word) => stringNode(word, location));
  const parameters = text === "decimal" ? readPrecisionAndScale(tokens) : [];
  return objectNode([["type", type], ["logicalType", logicalType], ...parameters], location);
}

function annotatedType(type: Json, annotations: readonly Annotation[]): Json {
  const [first] = annotations;
  if (!first) return type;
  const forField = annotations.find(([name]) => name === "aliases");
  const move = "For the field, put the annotation between the type and the field's name.";
  if (forField) throw invalid(forField[1], "@aliases stands before a type that has no name to alias.", move);
  // JSON has no place for a union's attributes, so Java drops them.
  if (type.kind === "array") return type;
  if (type.kind === "object") return annotated(entriesOf(type), annotations, type);
  if (isPrimitiveType(type.text)) return withScale(annotated([["type", type]], annotations, type), type.text);
  throw invalid(first[1], `@${first[0]} cannot annotate the use of a named type.`, move);
}

export function readFieldType(tokens: Tokens): FieldType {
  const annotations = readAnnotations(tokens);
  const type = annotatedType(readPlainType(tokens), annotations);
  return { type, optional: tokens.takeIf("?") !== undefined };
}

/** `T?` puts null first, unless there is a default other than null. That order is part of the wire form. */
function typeWithDefault({ type, optional }: FieldType, fallback?: Json): Json {
  if (!optional) return type;
  const items = [stringNode("null", type.location), type];
  return {
    kind: "array",
    items: fallback && fallback.kind !== "null" ? items.reverse() : items,
    location: type.location,
  };
}

export function readType(tokens: Tokens): Json {
  return typeWithDefault(readFieldType(tokens));
}

/** Java takes the order in any case, writes it in lower case, and leaves out the default. */
function withPlainOrder(annotation: Annotation): Annotation[] {
  const [name, value] = annotation;
  if (name !== "order" || value.kind !== "string") return [annotation];
  const text = value.text.toLowerCase();
  return text === "ascending" ? [] : [[name, { ...value, text }]];
}

/** Reads the part of a field that follows its type. Several fields may share one type and its doc comment. */
export function readField(tokens: Tokens, fieldType: FieldType, sharedDoc?: Json): Json {
  const doc = docOf(tokens.next) ?? sharedDoc;
  const annotations = readAnnotations(tokens).flatMap(withPlainOrder);
  const name = readName(tokens, "a field's name");
  const fallback = tokens.takeIf("=") && readValue(tokens);
  const type = typeWithDefault(fieldType, fallback);
  return annotated(Object.entries({ name, type, doc, default: fallback }), annotations, name);
}
