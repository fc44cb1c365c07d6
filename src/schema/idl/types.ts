// IDL's annotations, type expressions and fields, each as the JSON that an .avsc file would hold.
import { invalid } from "../error.js";
import type { Json, JsonObject, JsonScalar } from "../json.js";
import { DEFINING_TYPES } from "../library.js";
import { isPrimitiveType } from "../model.js";
import type { Token, Tokens } from "./tokens.js";
import { readNumber, readValue } from "./values.js";
import { entriesOf, type Entry, objectNode, stringNode } from "../json-nodes.js";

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

export function readAnnotations(tokens: Tokens): Annotation[] {
  const annotations: Annotation[] = [];
  while (tokens.takeIf("@")) {
    const name = readName(tokens, "an annotation's name").text;
    tokens.expect("(");
    annotations.push([name, readValue(tokens)]);
    tokens.expect(")");
  }
  return annotations;
}

/** An annotation may not stand for what the syntax says, even where it says nothing, as of a field with no default. */
export function annotated(
  own: readonly Entry[],
  annotations: readonly Annotation[],
  at: Pick<Json, "location">,
): JsonObject {
  const clash = annotations.find(([name]) => own.some(([key]) => key === name));
  if (!clash) return objectNode([...own, ...annotations], at.location);
  throw invalid(clash[1], `@${clash[0]} would override what the declaration says.`, "Remove the annotation.");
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
  if (text === "union") {
    tokens.expect("{");
    return { kind: "array", items: tokens.list("}", () => readType(tokens)), location };
  }
  if (text === "array" || text === "map") {
    tokens.expect("<");
    const inner = tokens.nested(() => readType(tokens));
    tokens.expect(">");
    return objectNode(Object.entries({ type: name, [text === "array" ? "items" : "values"]: inner }), location);
  }
  if (DEFINING_TYPES.includes(text)) {
    throw invalid(
      name,
      `IDL has no "${text}" within a type.`,
      "Declare the type beside the others, and use its name here.",
    );
  }
  const logical = LOGICAL_KEYWORDS.get(text);
  if (!logical) return name;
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
  if (type.kind === "object") return annotated(entriesOf(type), annotations, type);
  if (type.kind === "string" && isPrimitiveType(type.text)) return annotated([["type", type]], annotations, type);
  throw invalid(
    first[1],
    `@${first[0]} cannot annotate ${type.kind === "array" ? "a union" : "the use of a named type"}.`,
    move,
  );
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

/** What follows the type. Several fields may share one type, and its doc comment. */
export function readField(tokens: Tokens, fieldType: FieldType, sharedDoc?: Json): Json {
  const doc = docOf(tokens.next) ?? sharedDoc;
  const annotations = readAnnotations(tokens);
  const name = readName(tokens, "a field's name");
  const fallback = tokens.takeIf("=") && readValue(tokens);
  const type = typeWithDefault(fieldType, fallback);
  return annotated(Object.entries({ name, type, doc, default: fallback }), annotations, name);
}
