import { KNOWN_ATTRIBUTES } from "../../schema/attributes.js";
import { type Json, type JsonScalar, member, printJson, printObject, stringMember } from "../../schema/json.js";
import { type Field, isNamed, isPrimitiveType, type NamedSchema, type Schema } from "../../schema/model.js";
import { namespaceOf, qualify, shortNameOf } from "../../schema/names.js";

type Members = [key: string, printed: string][];

export interface ReprintOptions {
  /** Sorts custom attributes and aliases. */
  readonly normalize: boolean;
  /** Defines the types that come from references, which are otherwise only named. */
  readonly inline: boolean;
  /** Leaves out what Avro Java's reprint loses, so that a schema matches its copy from Confluent's registry. */
  readonly loose?: boolean;
}

const NAMED_KEYS = {
  record: KNOWN_ATTRIBUTES.record,
  enum: KNOWN_ATTRIBUTES.enum,
  fixed: ["type", "name", "namespace", "aliases", "doc", "size"],
};

/** On a type where one of these means nothing, Java drops it. */
const JAVA_KEYS = ["type", "name", "namespace", "aliases", "doc", "fields", "symbols", "size", "items", "values"];

const byKey = ([a]: Members[number], [b]: Members[number]): number => (a < b ? -1 : 1);

function optional(key: string, value: unknown): Members {
  return value === undefined ? [] : [[key, JSON.stringify(value)]];
}

/** One spelling for each double. A whole number keeps its digits. */
function numberByValue(json: JsonScalar): string {
  const value = Number(json.text);
  if (/^-?\d+$/.test(json.text) || !Number.isFinite(value)) return json.text;
  return Object.is(value, -0) ? "-0" : String(value);
}

function printValue(json: Json, sorted: boolean, loose: boolean): string {
  if (json.kind === "array") return `[${json.items.map((item) => printValue(item, sorted, loose)).join(",")}]`;
  if (json.kind !== "object") return loose && json.kind === "number" ? numberByValue(json) : printJson(json);
  const members: Members = Array.from(json.members.values(), ({ key, value }) => [
    key,
    printValue(value, sorted, loose),
  ]);
  return printObject(sorted ? members.sort(byKey) : members);
}

/** The text that a registry stores: compact, with keys and names as Avro Java writes them, and numbers as given. */
export function reprint(root: Schema, { normalize, inline, loose = false }: ReprintOptions): string {
  const seen = new Set<string>();

  const custom = (json: Json, standard: readonly string[]): Members => {
    const others =
      json.kind === "object" ? [...json.members.values()].filter(({ key }) => !standard.includes(key)) : [];
    const members: Members = others.map(({ key, value }) => [key, printValue(value, normalize, loose)]);
    return normalize ? members.sort(byKey) : members;
  };

  const aliases = (names: readonly string[]): Members => {
    const distinct = [...new Set(names)];
    return optional("aliases", distinct.length === 0 ? undefined : normalize ? distinct.sort() : distinct);
  };

  const field = ({ name, type, doc, order, json, aliases: names }: Field, namespace: string): string => {
    const fallback = member(json, "default");
    return printObject([
      ...optional("name", name),
      ["type", print(type, namespace)],
      ...optional("doc", doc),
      ...(fallback ? [["default", printValue(fallback, false, loose)] as const] : []),
      ...optional("order", order === "ascending" ? undefined : order),
      ...aliases(names),
      ...custom(json, KNOWN_ATTRIBUTES.field),
    ]);
  };

  const content = (schema: NamedSchema): Members => {
    if (schema.type === "fixed") return optional("size", schema.size);
    if (schema.type === "enum") {
      return [...optional("symbols", schema.symbols), ...optional("default", stringMember(schema.json, "default"))];
    }
    return [["fields", `[${schema.fields.map((one) => field(one, schema.namespace)).join(",")}]`]];
  };

  const definition = (schema: NamedSchema, enclosing: string): string => {
    const { json, namespace } = schema;
    const relative = (alias: string): string =>
      namespaceOf(alias) === namespace ? shortNameOf(alias) : alias.includes(".") ? alias : `.${alias}`;
    return printObject([
      ...optional("type", stringMember(json, "type")),
      ...optional("name", schema.name),
      ...optional("namespace", namespace === enclosing ? undefined : namespace),
      ...optional("doc", schema.doc),
      ...content(schema),
      ...custom(json, [...NAMED_KEYS[schema.type], ...(loose ? JAVA_KEYS : [])]),
      ...aliases(schema.aliases.map(relative)),
    ]);
  };

  const named = (schema: NamedSchema, enclosing: string): string => {
    const { name, fullName } = schema;
    const isNew = seen.size < seen.add(fullName).size;
    if (isNew && (inline || schema.location.file === undefined)) return definition(schema, enclosing);
    // A short name must not read as a primitive, nor a name without a namespace as one of the enclosing namespace.
    if (schema.namespace === enclosing) return JSON.stringify(isPrimitiveType(name) ? fullName : name);
    const meant = qualify(fullName, enclosing);
    return JSON.stringify(meant !== fullName && seen.has(meant) ? `.${fullName}` : fullName);
  };

  const print = (schema: Schema, namespace: string): string => {
    if (isNamed(schema)) return named(schema, namespace);
    if (schema.type === "union") return `[${schema.branches.map((branch) => print(branch, namespace)).join(",")}]`;
    const members = optional("type", schema.type);
    if (schema.type === "array") members.push(["items", print(schema.items, namespace)]);
    if (schema.type === "map") members.push(["values", print(schema.values, namespace)]);
    const all = members.concat(custom(schema.json, loose ? JAVA_KEYS : members.map(([key]) => key)));
    return all.length === 1 ? JSON.stringify(schema.type) : printObject(all);
  };

  return print(root, "");
}
