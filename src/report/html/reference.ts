// Turns a parsed schema into the plain data that the field reference shows.
import { describeLogicalType, describeType } from "../../schema/describe.js";
import { docsOf } from "../../schema/docs.js";
import { type Json, member, printJson } from "../../schema/json.js";
import { childrenOf, type Field, isNamed, type NamedSchema, namedTypesOf, type Schema } from "../../schema/model.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { Attribute, Described, Member, NamedType, TypeText, VersionTypes } from "../page/reference/catalog.js";
import { visible, visibleLines } from "../terminal.js";

/** An empty list is left out of the report's JSON. */
const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

function typeText(schema: Schema): TypeText {
  if (isNamed(schema)) {
    const logical = schema.type === "fixed" && schema.logicalType;
    return [{ named: visible(schema.fullName) }, ...(logical ? [` (${describeLogicalType(logical)})`] : [])];
  }
  const children = childrenOf(schema);
  if (children.length === 0) return [describeType(schema)];
  const inner = children.flatMap((child, index) => (index > 0 ? [" | ", ...typeText(child)] : typeText(child)));
  return schema.type === "union" ? inner : [`${schema.type}<`, ...inner, ">"];
}

function attribute(json: Json, key: string, label = key): Attribute[] {
  const value = member(json, key);
  return value ? [[visible(label), visible(printJson(value))]] : [];
}

/** A type without a name has no card, so its attributes go with the field: `string: connect.name "a.b"`. */
function unnamedAttributes(schema: Schema): Attribute[] {
  if (isNamed(schema)) return [];
  const own = Object.keys(schema.attributes).flatMap((key) => attribute(schema.json, key, `${schema.type}: ${key}`));
  return [...own, ...childrenOf(schema).flatMap(unnamedAttributes)];
}

/** `known` holds the attributes that Avro defines. The user's own follow them. */
function described(subject: Field | NamedSchema, known: readonly Attribute[]): Described {
  const { text, deprecation } = docsOf([subject]);
  const keys = Object.keys(subject.attributes).filter((key) => key !== "deprecated" || deprecation === undefined);
  return {
    name: visible(subject.name),
    aliases: unlessEmpty(subject.aliases.map(visible)),
    doc: text ? visibleLines(text) : undefined,
    deprecation: deprecation && visibleLines(deprecation),
    attributes: unlessEmpty([...known, ...keys.flatMap((key) => attribute(subject.json, key))]),
  };
}

function fieldOf(field: Field): Member {
  const known = [
    ...attribute(field.json, "default", field.default ? "default" : "invalid default"),
    ...attribute(field.json, "order"),
    ...unnamedAttributes(field.type),
  ];
  return { ...described(field, known), type: typeText(field.type) };
}

function namedTypeOf(schema: NamedSchema): NamedType {
  const head = { kind: schema.type, fullName: visible(schema.fullName) };
  switch (schema.type) {
    case "record":
      return { ...head, ...described(schema, []), members: schema.fields.map(fieldOf) };
    case "enum": {
      const known = attribute(schema.json, "default", schema.default === undefined ? "invalid default" : "default");
      return { ...head, ...described(schema, known), members: schema.symbols.map((name) => ({ name: visible(name) })) };
    }
    case "fixed": {
      const known = attribute(schema.json, "size");
      if (schema.logicalType) known.push(["logical type", describeLogicalType(schema.logicalType)]);
      return { ...head, ...described(schema, known), members: [] };
    }
  }
}

export function versionTypes({ version, schema }: VersionedSchema): VersionTypes {
  const root = { name: "", type: typeText(schema), attributes: unlessEmpty(unnamedAttributes(schema)) };
  return { version, root, types: namedTypesOf(schema).map(namedTypeOf) };
}
