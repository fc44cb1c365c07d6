import { nameAnonymousTypes } from "./anonymous.js";
import { aliasesOf, KNOWN_ATTRIBUTES, NO_ATTRIBUTES, requireArray } from "./attributes.js";
import { requireMember, requireString, unknownAttributes } from "./attributes.js";
import { DefaultReader } from "./defaults.js";
import { formatLocation, invalid, SchemaError, type SchemaProblem } from "./error.js";
import { excerpt, type Json, type JsonArray, type JsonScalar, member, parseJson, stringMember } from "./json.js";
import { type Header, parseEnum, parseFixed, parsePrimitive } from "./leaf-types.js";
import { DEFINING_TYPES, type Definition, outlineOf, TypeLibrary } from "./library.js";
import { MAX_PROBLEMS, MAX_TYPE_DEPTH } from "./limits.js";
import { measure, measureChildren, UNFINISHED } from "./measure.js";
import { type Field, isNamed, isPrimitiveType, type NamedSchema, type RecordSchema, type Schema } from "./model.js";
import { namespaceOf, qualify, requireFullName, requireName, shortNameOf } from "./names.js";
import { refuseOtherFormats } from "./other-formats.js";
import { DEFINE_IT, unknownType } from "./unknown-type.js";

export interface ParseOptions {
  /** The name to give in locations and errors. */
  file?: string;
  /**
   * Other schemas' text, in any order, that defines types which this one names. Several may define a type if they agree
   * on it. The main text's own definition wins.
   */
  references?: readonly (string | { text: string; file?: string })[];
}

/** Parses the text of an .avsc file. Throws a SchemaError if it is not a valid schema. */
export function parseSchema(text: string, { file, references }: ParseOptions = {}): Schema {
  const main = parseText(text, file);
  const others = (references ?? []).map((other) =>
    typeof other === "string" ? parseText(other, undefined) : parseText(other.text, other.file),
  );
  return schemaFromJson(main, new TypeLibrary(others), references ? DEFINE_IT.inReferences : DEFINE_IT.byReferences);
}

/**
 * Parses the schema that stored data was written with, as leniently as Avro Java reads a container's header: a name is
 * any text, an invalid default is dropped, and a type may be used before its definition or defined twice alike.
 */
export function parseStoredSchema(text: string, references: readonly { text: string; file: string }[] = []): Schema {
  const json = parseText(text, undefined);
  const others = references.map((one) => parseText(one.text, one.file));
  return storedSchemaFrom(json, others, DEFINE_IT.inReferences);
}

/** As `parseStoredSchema`, and a type may have no name, as avsc writes it. */
export function parseHeaderSchema(text: string): Schema {
  const json = parseText(text, undefined);
  nameAnonymousTypes(json);
  return storedSchemaFrom(json, [], DEFINE_IT.atWriter);
}

function storedSchemaFrom(json: Json, references: readonly Json[], defineIt: string): Schema {
  refuseOtherFormats(json);
  const library = new TypeLibrary([json], new TypeLibrary(references));
  // Finding a type compares its definitions.
  for (const { fullName } of outlineOf(json).definitions) library.find(fullName);
  return new Parser(json, library, true, defineIt).parse();
}

function parseText(text: unknown, file: string | undefined): Json {
  if (typeof text === "string") return parseJson(text, file);
  throw new TypeError("parseSchema takes a schema's text. Read the file as UTF-8, or JSON.stringify the object.");
}

/** `defineIt` is the advice for a type that neither `json` nor the library has. */
export function schemaFromJson(json: Json, library: TypeLibrary, defineIt: string = DEFINE_IT.inTree): Schema {
  refuseOtherFormats(json);
  return new Parser(json, library, false, defineIt).parse();
}

type Draft<T> = { -readonly [Key in keyof T]: T[Key] };

interface Scope {
  readonly file: Json;
  readonly namespace: string;
  readonly path: string;
  readonly depth: number;
}

const ORDERS = ["ascending", "descending", "ignore"] as const;

class Parser {
  private readonly main: Json;
  private readonly library: TypeLibrary;
  private readonly lenient: boolean;
  private readonly defineIt: string;
  private mainDefinitions: Map<string, Definition> | undefined;
  private readonly defined = new Map<string, NamedSchema>();
  /** Names whose definition failed: their uses are no further problem. */
  private readonly broken = new Map<string, SchemaError>();
  private readonly fields: [Draft<Field>, path: string][] = [];
  private readonly problems = new Map<SchemaProblem, string>();

  constructor(main: Json, library: TypeLibrary, lenient: boolean, defineIt: string) {
    this.main = main;
    this.library = library;
    this.lenient = lenient;
    this.defineIt = defineIt;
  }

  parse(): Schema {
    const schema = this.attempt("", () => this.type(this.main, { file: this.main, namespace: "", path: "", depth: 1 }));
    // Defaults come last: one may be of a record that was unfinished where it stands.
    const defaults = new DefaultReader();
    for (const [field, path] of this.fields) {
      field.default = this.lenient
        ? defaults.validDefaultOf(field)
        : this.attempt(path, () => defaults.defaultOf(field));
    }
    const [first, ...others] = Array.from(this.problems, ([problem, path]) => ({ ...problem, path }));
    if (first) throw new SchemaError(first, others);
    return schema!;
  }

  /** Notes a problem and carries on, so that one mistake does not hide the next. */
  private attempt<T>(path: string, parse: () => T): T | undefined {
    if (this.problems.size >= MAX_PROBLEMS) return undefined;
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      const problem = error.problems[0]!;
      const isKnown = [...this.problems.keys()].some((known) => known.location === problem.location);
      if (!isKnown) this.problems.set(problem, path);
      return undefined;
    }
  }

  private type(json: Json, scope: Scope): Schema {
    const schema = scope.depth > MAX_TYPE_DEPTH ? undefined : this.unmeasuredType(json, scope);
    if (schema && scope.depth + measure(schema).height - 1 <= MAX_TYPE_DEPTH) return schema;
    throw invalid(json, `Types are nested too deeply; the limit is ${MAX_TYPE_DEPTH} levels.`);
  }

  // These methods recurse once for each level of types, so they keep their frames few and small.
  private unmeasuredType(json: Json, scope: Scope): Schema {
    if (json.kind === "array") return this.union(json, { ...scope, depth: scope.depth + 1 });
    const typeJson = typeNameOf(json);
    const type = typeJson.text;
    if (isPrimitiveType(type)) return parsePrimitive(json, type);
    if (json.kind === "object") {
      if (type === "array" || type === "map") return this.collection(json, type, scope);
      if (DEFINING_TYPES.includes(type)) return this.definition(json, scope);
    }
    const found = this.lookUp(typeJson, type, scope);
    return "type" in found ? found : this.definition(found.json, scopeOf(found, scope));
  }

  private collection(json: Json, type: "array" | "map", scope: Scope): Schema {
    const innerJson =
      type === "array" ? requireMember(json, "items", "An array") : requireMember(json, "values", "A map");
    const inner = this.type(innerJson, { ...scope, depth: scope.depth + 1 });
    const { location } = json;
    const attributes = unknownAttributes(json, KNOWN_ATTRIBUTES[type]);
    return type === "array"
      ? { type, items: inner, location, attributes, json }
      : { type, values: inner, location, attributes, json };
  }

  private union(json: JsonArray, scope: Scope): Schema {
    const seen = new Set<Schema | string>();
    const branches = json.items.map((item) => {
      if (item.kind === "array")
        throw invalid(item, "A union cannot hold a union.", "List its branches in the outer one.");
      const branch = this.type(item, scope);
      const identity = isNamed(branch) ? branch : branch.type;
      if (seen.has(identity)) {
        const message = `The union has two branches of type ${isNamed(branch) ? branch.fullName : branch.type}.`;
        throw invalid(item, message, "Remove one, or wrap it in a record.");
      }
      seen.add(identity);
      return branch;
    });
    return { type: "union", branches, location: json.location, attributes: NO_ATTRIBUTES, json };
  }

  /** The definition that counts: the main file's, else the library's. */
  private find(fullName: string): Definition | undefined {
    this.mainDefinitions ??= new Map(
      outlineOf(this.main)
        .definitions.toReversed()
        .map((one) => [one.fullName, one]),
    );
    return this.mainDefinitions.get(fullName) ?? this.library.find(fullName);
  }

  private reuse(fullName: string): NamedSchema | undefined {
    const failure = this.broken.get(fullName);
    if (failure) throw failure;
    const schema = this.defined.get(fullName);
    if (schema?.type === "record" && schema.measure === UNFINISHED) (schema as Draft<RecordSchema>).recursive = true;
    return schema;
  }

  private lookUp(json: Json, name: string, scope: Scope): NamedSchema | Definition {
    // A type in the null namespace has only its bare name to go by.
    const fullNames = [qualify(name, scope.namespace), qualify(name, "")];
    let later: Definition | undefined;
    for (const fullName of fullNames) {
      const schema = this.reuse(fullName);
      if (schema) return schema;
      const definition = this.find(fullName);
      if (!definition) continue;
      if (definition.file !== scope.file || !isAfter(definition.json, json)) return definition;
      later ??= definition;
    }
    if (!later)
      throw unknownType(json, name, [...this.mainDefinitions!.keys(), ...this.library.names()], this.defineIt);
    if (this.lenient) return later;
    const message = `${later.fullName} is used before its definition, on line ${later.json.location.line}.`;
    throw invalid(json, message, "Move the definition here, and use the name there.");
  }

  private definition(json: Json, scope: Scope): Schema {
    const type = stringMember(json, "type")!;
    const nameJson = requireMember(json, "name", type === "enum" || type === "error" ? `An ${type}` : `A ${type}`);
    const fullName = requireFullName(json, nameJson, scope.namespace, this.lenient);
    const earlier = this.reuse(fullName);
    if (earlier) {
      if (earlier.json === json || scope.file !== this.main || this.lenient) return earlier;
      const message = `${fullName} is already defined, at ${formatLocation(earlier.location)}.`;
      throw invalid(nameJson, message, `Refer to it as "${fullName}", or rename one of the two.`);
    }
    const winner = scope.file === this.main ? undefined : this.find(fullName);
    if (winner && winner.json !== json) return this.definition(winner.json, scopeOf(winner, scope));

    try {
      const namespace = namespaceOf(fullName);
      const aliases = aliasesOf(json).map((alias) => qualify(alias, namespace));
      const doc = stringMember(json, "doc");
      const header = { name: shortNameOf(fullName), namespace, fullName, aliases, doc, location: json.location, json };
      if (type !== "enum" && type !== "fixed") return this.record(header, scope);
      const schema = type === "enum" ? parseEnum(header, this.lenient) : parseFixed(header);
      this.defined.set(fullName, schema);
      return schema;
    } catch (error) {
      if (error instanceof SchemaError) this.broken.set(fullName, error);
      throw error;
    }
  }

  private record(header: Header, scope: Scope): RecordSchema {
    const fieldsJson = requireArray(requireMember(header.json, "fields", `The record ${header.name}`), "fields");
    const attributes = unknownAttributes(header.json, KNOWN_ATTRIBUTES.record);
    const fields: Field[] = [];
    const record: Draft<RecordSchema> = {
      type: "record",
      ...header,
      attributes,
      fields,
      recursive: false,
      measure: UNFINISHED,
    };
    this.defined.set(header.fullName, record);
    const names = new Set<string>();
    for (const json of fieldsJson.items) {
      const name = stringMember(json, "name") ?? "";
      const path = scope.path && name ? `${scope.path}.${name}` : scope.path || name;
      const inner = { file: scope.file, namespace: header.namespace, path, depth: scope.depth + 1 };
      const field = this.attempt(path, () => this.field(json, names, inner));
      if (field) fields.push(field);
    }
    record.measure = measureChildren(record);
    return record;
  }

  private field(json: Json, names: Set<string>, scope: Scope): Field {
    if (json.kind !== "object") {
      throw invalid(json, `A field is an object, not ${excerpt(json)}.`, 'Write { "name": ..., "type": ... }.');
    }
    const nameJson = requireMember(json, "name", "A field");
    const type = this.type(requireMember(json, "type", "A field"), scope);
    const name = requireName(nameJson, requireString(nameJson, "A field's name"), "a field's name", this.lenient);
    if (names.has(name)) throw invalid(nameJson, `The record has two fields named "${name}".`, "Rename or remove one.");
    names.add(name);
    const field = {
      name,
      type,
      aliases: aliasesOf(json),
      doc: stringMember(json, "doc"),
      order: parseOrder(member(json, "order")),
      default: undefined,
      location: json.location,
      attributes: unknownAttributes(json, KNOWN_ATTRIBUTES.field),
      json,
    };
    this.fields.push([field, scope.path]);
    return field;
  }
}

function scopeOf({ file, enclosingNamespace }: Definition, use: Scope): Scope {
  return { ...use, file, namespace: enclosingNamespace };
}

function typeNameOf(json: Json): JsonScalar {
  if (json.kind === "string") return json;
  if (json.kind !== "object") {
    const fix = json.kind === "null" ? 'Write "null" in quotes.' : undefined;
    throw invalid(json, `A type is a name, an object or an array of branches, not ${excerpt(json)}.`, fix);
  }
  const typeJson = requireMember(json, "type", "A type");
  if (typeJson.kind === "string") return typeJson;
  const message = `Within a type, "type" is a name such as "record", not ${excerpt(typeJson)}.`;
  throw invalid(typeJson, message, 'Remove the { "type": ... } around it.');
}

function isAfter({ location: a }: Json, { location: b }: Json): boolean {
  return a.line > b.line || (a.line === b.line && a.column > b.column);
}

function parseOrder(json: Json | undefined): Field["order"] {
  if (!json) return "ascending";
  const order = ORDERS.find((known) => json.kind === "string" && known === json.text.toLowerCase());
  if (order) return order;
  throw invalid(json, `${excerpt(json)} is not an order.`, 'Write "ascending", "descending" or "ignore".');
}
