import { type Json, member, membersOf, printJson, printObject, stringMember } from "../../../schema/json.js";
import { type Field, isNamed, isPrimitiveType, type NamedSchema, type Schema } from "../../../schema/model.js";
import { namespaceOf, qualify, shortNameOf } from "../../../schema/names.js";
import { KNOWN_ATTRIBUTES } from "../../../schema/parse/attributes.js";
import { byKey, javaValue, type Members, unquoted, withJavaEscapes } from "./java-values.js";

interface ReprintOptions {
  /** Sorts attributes, aliases and keys, and writes a default's numbers in their type. */
  readonly normalize: boolean;
  /** Picks the types that are only named, since a reference defines them. By default there are none. */
  readonly isReferenced?: ((type: NamedSchema) => boolean) | undefined;
}

interface Style extends Pick<ReprintOptions, "isReferenced"> {
  /** Puts the attributes that Avro does not define in order. With it, aliases are sorted too. */
  readonly sort?: (members: Members, owner: Schema | Field) => Members;
  readonly attribute: (json: Json) => string;
  readonly defaultValue: (json: Json, field: Field) => string;
  /** Drops an empty doc from a type, and calls an error a record. */
  readonly isNormalized?: boolean;
  readonly omitsDocs?: boolean;
}

/** Java drops these attributes from a type for which they mean nothing. */
const JAVA_KEYS = ["type", "name", "namespace", "aliases", "doc", "fields", "symbols", "size", "items", "values"];

function optional(key: string, value: unknown): Members {
  return value === undefined ? [] : [[key, JSON.stringify(value)]];
}

const alphabetical = (members: Members): Members => members.sort(byKey);

function logicalTypeFirst(members: Members, owner: Schema | Field): Members {
  // Java sees no logical type on a string that names its Java class.
  const logical =
    "logicalType" in owner && owner.logicalType && !(owner.type === "string" && member(owner.json, "avro.java.string"));
  const leading = !logical ? [] : ["logicalType"];
  if (logical && stringMember(owner.json, "logicalType") === "decimal") {
    leading.push("precision", ...(members.some(([key, value]) => key === "scale" && value !== "0") ? ["scale"] : []));
  }
  const rank = ([key]: Members[number]): number => (leading.includes(key) ? leading.indexOf(key) : leading.length);
  return members.sort((a, b) => rank(a) - rank(b) || byKey(a, b));
}

function javaStyle(normalize: boolean, sorted: boolean): Style {
  return {
    attribute: (json) => javaValue(json, sorted),
    defaultValue: (json, field) => javaValue(unquoted(field, json), sorted, normalize ? field.type : undefined),
    isNormalized: normalize,
  };
}

/** Prints the text that the registry stores. It is Confluent's text, except where that would mean something else. */
export function reprint(schema: Schema, { normalize, isReferenced }: ReprintOptions): string {
  const style = { ...javaStyle(normalize, normalize), isReferenced, ...(normalize && { sort: logicalTypeFirst }) };
  return withJavaEscapes(printed(schema, style));
}

/** Prints JSON with one spelling for each double, even if it is a whole number. */
function byValue(json: Json, sorted: boolean): string {
  if (json.kind === "array") return `[${json.items.map((item) => byValue(item, sorted)).join(",")}]`;
  if (json.kind === "object") {
    const members: Members = membersOf(json).map(({ key, value }) => [key, byValue(value, sorted)]);
    return printObject(sorted ? members.sort(byKey) : members);
  }
  const value = json.kind === "number" && /[.e]/i.test(json.text) ? Number(json.text) : NaN;
  return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? String(value) : printJson(json);
}

/**
 * Prints the form by which a look-up matches schemas. It ignores spelling, what is inlined, and the order of
 * attributes, keys and aliases.
 */
export function lookupFormOf(schema: Schema, normalize: boolean): string {
  return printed(schema, { ...javaStyle(normalize, true), sort: alphabetical });
}

/** Prints the look-up form without docs. */
export function lookupFormWithoutDocs(schema: Schema, normalize: boolean): string {
  return printed(schema, { ...javaStyle(normalize, true), sort: alphabetical, omitsDocs: true });
}

/** Prints the look-up form that layout 1 of the database hashed, in which 3 and 3.0 are the same number. */
export function layout1LookupFormOf(schema: Schema): string {
  return printed(schema, {
    attribute: (json) => byValue(json, true),
    defaultValue: (json) => byValue(json, false),
    sort: alphabetical,
  });
}

function printed(
  root: Schema,
  { sort, attribute, defaultValue, isReferenced, isNormalized, omitsDocs }: Style,
): string {
  const seen = new Set<string>();

  const custom = (owner: Schema | Field, standard: readonly string[]): Members => {
    const others = membersOf(owner.json).filter(({ key }) => !standard.includes(key));
    const members: Members = others.map(({ key, value }) => [key, attribute(value)]);
    return sort ? sort(members, owner) : members;
  };

  const aliases = (names: readonly string[]): Members => {
    const distinct = [...new Set(names)];
    return optional("aliases", distinct.length === 0 ? undefined : sort ? distinct.sort() : distinct);
  };

  const field = (one: Field, namespace: string): string => {
    const declared = member(one.json, "default");
    return printObject([
      ...optional("name", one.name),
      ["type", print(one.type, namespace)],
      ...optional("doc", omitsDocs ? undefined : one.doc),
      ...(declared ? [["default", defaultValue(declared, one)] as const] : []),
      ...optional("order", one.order === "ascending" ? undefined : one.order),
      ...aliases(one.aliases),
      ...custom(one, KNOWN_ATTRIBUTES.field),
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
      ...optional("type", isNormalized ? schema.type : stringMember(json, "type")),
      ...optional("name", schema.name),
      ...optional("namespace", namespace === enclosing ? undefined : namespace),
      ...optional("doc", omitsDocs || (isNormalized && schema.doc === "") ? undefined : schema.doc),
      ...content(schema),
      ...custom(schema, schema.type === "enum" ? [...JAVA_KEYS, "default"] : JAVA_KEYS),
      ...aliases(schema.aliases.map(relative)),
    ]);
  };

  const named = (schema: NamedSchema, enclosing: string): string => {
    const { name, fullName } = schema;
    const isNew = !seen.has(fullName);
    seen.add(fullName);
    if (isNew && !isReferenced?.(schema)) return definition(schema, enclosing);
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
    const all = members.concat(custom(schema, JAVA_KEYS));
    return all.length === 1 ? JSON.stringify(schema.type) : printObject(all);
  };

  return print(root, "");
}
