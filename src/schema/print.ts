import { type Json, member, printJson, printObject, stringMember } from "./json.js";
import { isNamed, type NamedSchema, type Schema } from "./model.js";
import { declaredName, qualify } from "./names.js";

/**
 * A schema as strict JSON that stands alone: every attribute as it was written, without comments or layout, and each
 * type from another file defined where it is first used. The types in `definedElsewhere` are only named.
 */
export function schemaText(root: Schema, { docs = true, definedElsewhere = [] as readonly string[] } = {}): string {
  const printed = new Set(definedElsewhere);

  const membersOf = (json: Json, replace: (key: string, value: Json) => string | undefined): [string, string][] => {
    const members = json.kind === "object" ? [...json.members.values()].filter(({ key }) => docs || key !== "doc") : [];
    return members.map(({ key, value }) => [key, replace(key, value) ?? printJson(value)]);
  };

  const named = (schema: NamedSchema, use: Json, namespace: string): string => {
    if (printed.has(schema.fullName)) {
      const name = use.kind === "string" ? use.text : stringMember(use, "type");
      const isReference = name !== undefined && qualify(name, namespace) === schema.fullName;
      if (isReference && !member(use, "name")) return printJson(use);
      // A bare name is looked up in the enclosing namespace first.
      const meant = qualify(schema.fullName, namespace);
      return JSON.stringify(meant !== schema.fullName && printed.has(meant) ? `.${schema.fullName}` : schema.fullName);
    }
    printed.add(schema.fullName);
    const movedNamespace = declaredName(schema.json, namespace) !== schema.fullName;
    const members = membersOf(schema.json, (key) => {
      if (key !== "fields" || schema.type !== "record") return undefined;
      const fields = schema.fields.map((field) => withType(field.json, "type", field.type, schema.namespace));
      return `[${fields.join(",")}]`;
    });
    if (!movedNamespace) return printObject(members);
    const others = members.filter(([key]) => key !== "namespace");
    return printObject([["namespace", JSON.stringify(schema.namespace)], ...others]);
  };

  const withType = (json: Json, typeKey: string, type: Schema, namespace: string): string =>
    printObject(membersOf(json, (key, value) => (key === typeKey ? print(type, value, namespace) : undefined)));

  const print = (schema: Schema, use: Json, namespace: string): string => {
    if (isNamed(schema)) return named(schema, use, namespace);
    if (schema.type === "array") return withType(use, "items", schema.items, namespace);
    if (schema.type === "map") return withType(use, "values", schema.values, namespace);
    if (schema.type !== "union" || use.kind !== "array") return printJson(use);
    return `[${schema.branches.map((branch, index) => print(branch, use.items[index]!, namespace)).join(",")}]`;
  };

  return print(root, root.json, "");
}

const WIDTH = 100;
/** Further in, lines are no longer indented, so that the text stays in proportion to the schema. */
const MAX_INDENT = 80;

/** Formats JSON as a person would, and keeps numbers as they were written. */
export function layOut(json: Json, indent = ""): string {
  if (json.kind !== "object" && json.kind !== "array") return printJson(json);
  const inner = indent.length < MAX_INDENT ? `${indent}  ` : indent;
  const parts =
    json.kind === "array"
      ? json.items.map((item) => layOut(item, inner))
      : Array.from(json.members.values(), ({ key, value }) => `${JSON.stringify(key)}: ${layOut(value, inner)}`);
  const [open, close] = json.kind === "array" ? ["[", "]"] : ["{", "}"];
  if (parts.length === 0) return open + close;
  const length = parts.reduce((sum, part) => sum + part.length + 2, indent.length);
  // A record's fields get a line each, however short they are, so that a diff shows which one changed.
  const isSpread =
    json.kind === "array" ? json.items.every(({ kind }) => kind === "object") : json.members.has("fields");
  if (isSpread || length > WIDTH || parts.some((part) => part.includes("\n"))) {
    return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
  }
  return json.kind === "array" ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
}
