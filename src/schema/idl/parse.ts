// Avro IDL 1.12, in its protocol and its schema syntax. avsc's parser is not used: it knows neither `T?` nor `schema`,
// takes time_ms for a long, and rounds 64-bit defaults.
import { invalid } from "../error.js";
import {
  entriesOf,
  type Entry,
  isInteger,
  type Json,
  type JsonScalar,
  member,
  objectNode,
  stringNode,
} from "../json.js";
import { isPrimitiveType } from "../model.js";
import { namespaceOf, qualify } from "../names.js";
import { DEFINING_TYPES } from "../parse/library.js";
import { type Token, Tokens } from "./tokens.js";
import {
  annotated,
  type Annotation,
  docOf,
  readAnnotations,
  readField,
  readFieldType,
  readName,
  readType,
  withScale,
} from "./types.js";
import { readNumber, readString } from "./values.js";

export interface IdlFile {
  /** The declared types, each with its namespace. They may use each other in any order. */
  readonly types: Json[];
  /** What `schema X;` declares. */
  main?: Json;
  /** The imported paths, relative to the file's folder. */
  readonly imports: JsonScalar[];
}

const OPENINGS = ["@", "protocol", "namespace", "schema", "import", ...DEFINING_TYPES];

/** A file that is named as IDL and is not JSON counts too: it may declare nothing, or its errors should speak of IDL. */
export function isIdl(text: string, file: string): boolean {
  const first = new Tokens(text, file).next;
  return OPENINGS.includes(first.text) || (/\.avdl$/i.test(file) && !/^[{["]/.test(first.text));
}

/** Whether the text holds nothing but space and comments. */
export function isBlank(text: string, file: string): boolean {
  return new Tokens(text, file).next.kind === "end";
}

function readFields(tokens: Tokens): Json {
  const { location } = tokens.expect("{");
  const items: Json[] = [];
  while (!tokens.takeIf("}")) {
    const doc = docOf(tokens.next);
    const type = readFieldType(tokens);
    do items.push(readField(tokens, type, doc));
    while (tokens.takeIf(","));
    tokens.expect(";");
  }
  return { kind: "array", items, location };
}

function readEnumBody(tokens: Tokens): Entry[] {
  const { location } = tokens.expect("{");
  const items = tokens.list("}", () => {
    // A schema has no place for a symbol's annotations.
    readAnnotations(tokens);
    return readName(tokens, "a symbol");
  });
  const fallback = tokens.takeIf("=") && readName(tokens, "the default symbol");
  if (fallback) tokens.expect(";");
  return Object.entries<Json | undefined>({ symbols: { kind: "array", items, location }, default: fallback });
}

function readBody(tokens: Tokens, keyword: string): Entry[] {
  if (keyword === "enum") return readEnumBody(tokens);
  if (keyword !== "fixed") return [["fields", readFields(tokens)]];
  tokens.expect("(");
  const size = readNumber(tokens);
  tokens.expect(")");
  tokens.expect(";");
  return [["size", size]];
}

/** A dotted name wins over @namespace, and that wins over the enclosing namespace. */
function namespaceFrom(name: JsonScalar, annotations: readonly Annotation[], enclosing: string): string {
  if (name.text.includes(".")) return namespaceOf(name.text);
  const declared = annotations.findLast(([key]) => key === "namespace")?.[1];
  if (declared && declared.kind !== "string") throw invalid(declared, "@namespace takes a string.");
  return declared?.text ?? enclosing;
}

function readDeclaration(tokens: Tokens, start: Token, annotations: readonly Annotation[], enclosing: string): Json {
  const type = readName(tokens);
  const name = readName(tokens, `the ${type.text}'s name`);
  const declared = namespaceFrom(name, annotations, enclosing);
  const namespace = declared && !name.text.includes(".") ? stringNode(declared, name.location) : undefined;
  const own = [...Object.entries({ type, name, namespace, doc: docOf(start) }), ...readBody(tokens, type.text)];
  const others = annotations.filter(([key]) => key !== "namespace");
  const json = annotated(own, others, name, declared);
  const size = member(json, "size");
  return type.text === "fixed" && isInteger(size) ? withScale(json, "fixed", Number(size.text)) : json;
}

/** A message describes a call, not data. */
function skipMessage(tokens: Tokens): void {
  readType(tokens);
  readName(tokens, "a message's name");
  tokens.expect("(");
  tokens.list(")", () => readField(tokens, readFieldType(tokens)));
  if (!tokens.takeIf("oneway") && tokens.takeIf("throws")) {
    do readName(tokens, "an error's name");
    while (tokens.takeIf(","));
  }
  tokens.expect(";");
}

function readImport(tokens: Tokens): JsonScalar {
  if (!["idl", "protocol", "schema"].some((kind) => tokens.takeIf(kind))) {
    throw tokens.unexpected('"idl", "protocol" or "schema"');
  }
  const path = readString(tokens);
  tokens.expect(";");
  return path;
}

/** Outside a record, JSON has no enclosing namespace. */
function withFullNames(type: Json, namespace: string): Json {
  if (type.kind === "array") return { ...type, items: type.items.map((item) => withFullNames(item, namespace)) };
  if (type.kind !== "object")
    return isPrimitiveType(type.text) ? type : { ...type, text: qualify(type.text, namespace) };
  const entries = entriesOf(type).map(([key, value]): Entry => {
    return [key, key === "items" || key === "values" ? withFullNames(value!, namespace) : value];
  });
  return objectNode(entries, type.location);
}

/** Reads up to the brace that closes a protocol, or else to the end. */
function readMembers(tokens: Tokens, file: IdlFile, namespace: string, inProtocol: boolean): void {
  while (inProtocol ? !tokens.takeIf("}") : tokens.next.kind !== "end") {
    const start = tokens.next;
    if (start.kind === "end") throw tokens.unexpected('the "}" that closes the protocol');
    const annotations = readAnnotations(tokens);
    if (tokens.takeIf("import")) file.imports.push(readImport(tokens));
    else if (DEFINING_TYPES.includes(tokens.next.text)) {
      file.types.push(readDeclaration(tokens, start, annotations, namespace));
    } else if (inProtocol) skipMessage(tokens);
    else if (tokens.takeIf("protocol")) {
      const inner = namespaceFrom(readName(tokens, "the protocol's name"), annotations, namespace);
      tokens.expect("{");
      readMembers(tokens, file, inner, true);
      tokens.expectKind("end", "the end of the file");
    } else throw tokens.unexpected('"protocol", "record", "enum", "fixed" or "import"');
  }
}

/** Throws a SchemaError for bad syntax. Whether the types are valid is for the schema parser to say. */
export function parseIdl(text: string, fileName: string): IdlFile {
  const tokens = new Tokens(text, fileName);
  const file: IdlFile = { types: [], imports: [] };
  let namespace = "";
  if (tokens.takeIf("namespace")) {
    namespace = readName(tokens, "a namespace").text;
    tokens.expect(";");
  }
  if (tokens.takeIf("schema")) {
    file.main = withFullNames(readType(tokens), namespace);
    tokens.expect(";");
  }
  readMembers(tokens, file, namespace, false);
  return file;
}
