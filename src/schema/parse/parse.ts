import { formatLocation, invalid, type Location, pastLimit, SchemaError, type SchemaProblem } from "../error.js";
import { excerpt, type Json, type JsonArray, type JsonScalar, member, parseJson, stringMember } from "../json.js";
import { MAX_PROBLEMS, MAX_TYPE_DEPTH } from "../limits.js";
import { definitionText } from "../meaning.js";
import { measure, measureChildren, UNFINISHED } from "../measure.js";
import {
  type Field,
  type Flaw,
  isNamed,
  isPrimitiveType,
  type NamedSchema,
  type RecordSchema,
  type Schema,
} from "../model.js";
import { namespaceOf, qualify, requireFullName, requireName, shortNameOf } from "../names.js";
import { nameAnonymousTypes } from "./anonymous.js";
import {
  aliasesOf,
  KNOWN_ATTRIBUTES,
  NO_ATTRIBUTES,
  requireArray,
  requireMember,
  unknownAttributes,
} from "./attributes.js";
import { DefaultReader } from "./defaults.js";
import { definedTwice, fieldNameFlaw, NO_FLAWS, typeNameFlaws, usedBeforeDefinition } from "./flaws.js";
import { type Header, parseEnum, parseFixed, parsePrimitive } from "./leaf-types.js";
import { DEFINING_TYPES, type Definition, outlineOf, TypeLibrary } from "./library.js";
import { DEFINE_IT, unknownType } from "./unknown-type.js";

export interface ParseOptions {
  /** The name to give in locations and errors. */
  file?: string;
  /**
   * Other schemas' text, in any order, that defines types which this one names. Several may define a type if they agree
   * on it. The main text's own definition wins.
   */
  references?: readonly (string | { text: string; file?: string })[];
  /**
   * Default false. With true, an invalid name is taken as it is and an invalid default counts as none. That suits a
   * schema which is already in use, such as a generated protocol's or one from a registry.
   */
  lenient?: boolean;
}

/**
 * Decides which flaws are refused. A "new" schema is refused for those that Avro Java refuses, and a "used" one for
 * none. A "stored" one may even have defaults beyond the limits, since a writer's defaults are never needed.
 */
type Strictness = "new" | "used" | "stored";

/** Parses the text of an .avsc file. Throws a SchemaError if it is not a valid schema. */
export function parseNewSchema(text: string, { file, references, lenient = false }: ParseOptions = {}): Schema {
  const main = parseText(text, file);
  const others = (references ?? []).map((other) =>
    typeof other === "string" ? parseText(other, undefined) : parseText(other.text, other.file),
  );
  const defineIt = references ? DEFINE_IT.inReferences : DEFINE_IT.byReferences;
  return new Parser(main, new TypeLibrary(others), lenient ? "used" : "new", defineIt).parse();
}

/** Parses a schema that is in use, whatever its flaws. The package's own `parseSchema` is `parseNewSchema`. */
export function parseSchema(text: string, options?: Omit<ParseOptions, "lenient">): Schema {
  return parseNewSchema(text, { ...options, lenient: true });
}

/** Parses the schema that stored data was written with. */
export function parseStoredSchema(text: string, references: readonly { text: string; file: string }[] = []): Schema {
  const json = parseText(text, undefined);
  const others = references.map((one) => parseText(one.text, one.file));
  return new Parser(json, new TypeLibrary(others), "stored", DEFINE_IT.inReferences).parse();
}

/** As `parseStoredSchema`, and a type may have no name, as avsc writes it. */
export function parseHeaderSchema(text: string): Schema {
  const json = parseText(text, undefined);
  nameAnonymousTypes(json);
  return new Parser(json, new TypeLibrary([]), "stored", DEFINE_IT.atWriter).parse();
}

function parseText(text: unknown, file: string | undefined): Json {
  if (typeof text === "string") return parseJson(text, file);
  throw new TypeError("parseSchema takes a schema's text. Read the file as UTF-8, or JSON.stringify the object.");
}

/**
 * Parses a schema and lets its flaws through, since the checker reports those. `defineIt` is the advice for a type that
 * neither `json` nor the library defines.
 */
export function schemaFromJson(json: Json, library: TypeLibrary, defineIt: string = DEFINE_IT.inTree): Schema {
  return new Parser(json, library, "used", defineIt).parse();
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
  private readonly strictness: Strictness;
  private readonly defineIt: string;
  private mainDefinitions: Map<string, Definition> | undefined;
  private readonly defined = new Map<string, NamedSchema>();
  /** The names whose definition failed. Their uses are not reported as further problems. */
  private readonly broken = new Map<string, SchemaError>();
  private readonly fields: [Draft<Field>, path: string][] = [];
  /** Each later definition of a name, which must agree with the first. */
  private readonly repeats: [again: NamedSchema, first: NamedSchema, path: string][] = [];
  private readonly refusedNamespaces = new Set<string>();
  private readonly problems = new Map<Location, SchemaProblem>();

  constructor(main: Json, library: TypeLibrary, strictness: Strictness, defineIt: string) {
    this.main = main;
    this.library = library;
    this.strictness = strictness;
    this.defineIt = defineIt;
  }

  parse(): Schema {
    refuseOtherFormats(this.main);
    const schema = this.attempt("", () => this.type(this.main, { file: this.main, namespace: "", path: "", depth: 1 }));
    // Defaults come last: one may be of a record that was unfinished where it stands.
    const defaults = new DefaultReader();
    for (const [field, path] of this.fields)
      this.attempt(path, () => {
        this.fillDefault(field, path, defaults);
      });
    if (this.problems.size === 0) this.compareRepeats();
    const [first, ...others] = this.problems.values();
    if (first) throw new SchemaError(first, others);
    return schema!;
  }

  private fillDefault(field: Draft<Field>, path: string, defaults: DefaultReader): void {
    try {
      const { value, flaw } = defaults.defaultOf(field);
      field.default = value;
      if (flaw) field.flaws = [...field.flaws, ...this.judged([flaw], path)];
    } catch (error) {
      if (this.strictness !== "stored" || !(error instanceof SchemaError)) throw error;
    }
  }

  private compareRepeats(): void {
    const reported = new Set<NamedSchema>();
    for (const [again, first, path] of this.repeats) {
      if (definitionText(again) !== definitionText(first)) {
        const message = `${first.fullName} is already defined differently, at ${formatLocation(first.location)}.`;
        const fix = `Refer to it as ${JSON.stringify(first.fullName)}, or rename one of the two.`;
        this.addProblem({ message, fix, location: member(again.json, "name")!.location }, path);
      } else if (!reported.has(first)) addFlaw(first, definedTwice(first, again.json));
      reported.add(first);
    }
  }

  /** Turns the flaws that this schema may not have into problems. */
  private judged(flaws: readonly Flaw[], path: string): readonly Flaw[] {
    for (const { isRefused, ofNamespace, subject, message, fix, location } of this.strictness === "new" ? flaws : []) {
      if (!isRefused || (ofNamespace && this.refusedNamespaces.has(subject))) continue;
      if (ofNamespace) this.refusedNamespaces.add(subject);
      this.addProblem({ message, fix, location }, path);
    }
    return flaws;
  }

  private addProblem(problem: SchemaProblem, path: string): void {
    if (this.problems.size >= MAX_PROBLEMS || this.problems.has(problem.location)) return;
    this.problems.set(problem.location, { ...problem, path });
  }

  /** Notes a problem and carries on, so that one mistake does not hide the next. */
  private attempt<T>(path: string, parse: () => T): T | undefined {
    if (this.problems.size >= MAX_PROBLEMS) return undefined;
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      this.addProblem(error.problems[0]!, path);
      return undefined;
    }
  }

  private type(json: Json, scope: Scope): Schema {
    const schema = scope.depth > MAX_TYPE_DEPTH ? undefined : this.unmeasuredType(json, scope);
    if (schema && scope.depth + measure(schema).height - 1 <= MAX_TYPE_DEPTH) return schema;
    throw pastLimit(json, `Types are nested too deeply; the limit is ${MAX_TYPE_DEPTH} levels.`);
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
    if ("type" in found) return found;
    const schema = this.definition(found.json, scopeOf(found, scope));
    if (isLater(found, typeJson, scope)) addFlaw(schema, usedBeforeDefinition(schema, typeJson));
    return schema;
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

  private mainDefinition(fullName: string): Definition | undefined {
    this.mainDefinitions ??= new Map(
      outlineOf(this.main)
        .definitions.toReversed()
        .map((one) => [one.fullName, one]),
    );
    return this.mainDefinitions.get(fullName);
  }

  /** Finds the definition that applies: the main file's first one, or else the library's. */
  private find(fullName: string): Definition | undefined {
    return this.mainDefinition(fullName) ?? this.library.find(fullName);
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
    // A leading dot may also be a stray one of the namespace.
    if (name.startsWith(".")) fullNames.push(name);
    let later: Definition | undefined;
    for (const fullName of fullNames) {
      const schema = this.reuse(fullName);
      if (schema) return schema;
      const definition = this.find(fullName);
      if (!definition) continue;
      if (!isLater(definition, json, scope)) return definition;
      later ??= definition;
    }
    if (later) return later;
    throw unknownType(json, name, [...this.mainDefinitions!.keys(), ...this.library.names()], this.defineIt);
  }

  private definition(json: Json, scope: Scope): NamedSchema {
    const type = stringMember(json, "type")!;
    const nameJson = requireMember(json, "name", type === "enum" || type === "error" ? `An ${type}` : `A ${type}`);
    const fullName = requireFullName(json, nameJson, scope.namespace);
    let first = this.reuse(fullName);
    // Until a name has been looked for, the main file's definitions are met in their order.
    if (!first && (scope.file !== this.main || this.mainDefinitions)) {
      const winner = this.find(fullName);
      if (winner && winner.json !== json) first = this.definition(winner.json, scopeOf(winner, scope));
    }
    // The library compares the definitions of other files.
    if (first && (first.json === json || scope.file !== this.main)) return first;

    try {
      const header = this.header(json, fullName);
      const isLeaf = type === "enum" || type === "fixed";
      const schema = !isLeaf ? this.record(header, scope) : type === "enum" ? parseEnum(header) : parseFixed(header);
      if (first) this.repeats.push([schema, first, scope.path]);
      else if (isLeaf) {
        this.defined.set(fullName, schema);
        this.judged(schema.flaws, scope.path);
      }
      return first ?? schema;
    } catch (error) {
      if (error instanceof SchemaError) this.broken.set(fullName, error);
      throw error;
    }
  }

  private header(json: Json, fullName: string): Header {
    const [name, namespace] = [shortNameOf(fullName), namespaceOf(fullName)];
    const aliases = aliasesOf(json).map((alias) => qualify(alias, namespace));
    const isTaken = (other: string): boolean => this.mainDefinition(qualify(other, namespace)) !== undefined;
    const flaws = typeNameFlaws({ name, namespace, fullName, json }, isTaken);
    return { name, namespace, fullName, aliases, doc: stringMember(json, "doc"), flaws, location: json.location, json };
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
    if (!this.defined.has(header.fullName)) {
      this.defined.set(header.fullName, record);
      this.judged(header.flaws, scope.path);
    }
    const names = new Map<string | undefined, Json>();
    for (const json of fieldsJson.items.toReversed()) names.set(stringMember(json, "name"), json);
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

  /** `names` has the first of the record's fields under each name. */
  private field(json: Json, names: ReadonlyMap<string | undefined, Json>, scope: Scope): Field {
    if (json.kind !== "object") {
      throw invalid(json, `A field is an object, not ${excerpt(json)}.`, 'Write { "name": ..., "type": ... }.');
    }
    const nameJson = requireMember(json, "name", "A field");
    const type = this.type(requireMember(json, "type", "A field"), scope);
    const name = requireName(nameJson, "A field's name");
    if (names.get(name) !== json) {
      throw invalid(nameJson, `The record has two fields named ${JSON.stringify(name)}.`, "Rename or remove one.");
    }
    const flaw = fieldNameFlaw(nameJson, name, (other) => names.has(other));
    const field = {
      name,
      type,
      aliases: aliasesOf(json),
      doc: stringMember(json, "doc"),
      order: parseOrder(member(json, "order")),
      default: undefined,
      flaws: flaw ? this.judged([flaw], scope.path) : NO_FLAWS,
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

function addFlaw(schema: NamedSchema, flaw: Flaw): void {
  (schema as Draft<NamedSchema>).flaws = [...schema.flaws, flaw];
}

/** Whether a definition stands after a use, in the same file. */
function isLater({ file, json: { location: a } }: Definition, { location: b }: Json, scope: Scope): boolean {
  return file === scope.file && (a.line > b.line || (a.line === b.line && a.column > b.column));
}

function parseOrder(json: Json | undefined): Field["order"] {
  if (!json) return "ascending";
  const order = ORDERS.find((known) => json.kind === "string" && known === json.text.toLowerCase());
  if (order) return order;
  throw invalid(json, `${excerpt(json)} is not an order.`, 'Write "ascending", "descending" or "ignore".');
}

/** Names the kinds of JSON that get saved in place of a schema. None of them could be a valid one. */
function refuseOtherFormats(json: Json): void {
  const type = stringMember(json, "type");
  if (json.kind === "string" && /^\s*[{[]/.test(json.text)) {
    throw invalid(json, "The schema is wrapped in a JSON string.", "Use that string's content.");
  }
  if (type === undefined && member(json, "schema")) {
    throw invalid(json, "This is a registry's reply, not a schema.", 'Use the content of its "schema".');
  }
  if (type === undefined && member(json, "protocol")) {
    throw invalid(json, "This is an Avro RPC protocol, not a schema.", "Bring it in with `avrolve import`.");
  }
  if (type === "object" && member(json, "properties")) {
    throw invalid(json, "This is a JSON Schema, not an Avro schema.", 'Write a "record" with "fields".');
  }
  if (type === "struct" && member(json, "fields")) {
    throw invalid(json, "This is a Spark or Kafka Connect struct, not an Avro schema.", "Export it as Avro.");
  }
}
