// Holds JSON as it was written, with comments and layout, in a form whose parts can be merged. Named Avro types are
// lifted out of the places that use them, because a definition moves when an earlier field starts to use the type.
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { isPrimitiveType } from "../../schema/model.js";
import { namespaceOf, qualify } from "../../schema/names.js";
import { DEFINING_TYPES } from "../../schema/parse/library.js";
import { endOf } from "../config/json-edit.js";

/** The part that a value plays in its document. A "set" has no order, and a "value" is never merged in parts. */
export type Role = "type" | "fields" | "field" | "symbols" | "set" | "settings" | "value";

export interface Item {
  /** What identifies it among its siblings: a key, a field's name, a symbol, a branch's type. */
  readonly id: string;
  /** The text before the value, with the key. */
  readonly before: string;
  readonly value: Syntax;
  /** A comment on the rest of its line. */
  readonly after: string;
}
export interface Container {
  readonly kind: "object" | "array";
  readonly role: Role;
  readonly items: readonly Item[];
  /** The text before the closing bracket. */
  readonly end: string;
}
export type Syntax =
  | Container
  | { readonly kind: "value"; readonly text: string; readonly contentKey: string }
  | { readonly kind: "named"; readonly fullName: string; readonly text: string; readonly namespace: string };

export interface Document {
  readonly before: string;
  readonly root: Syntax;
  readonly after: string;
  /** A type that another file defines has an entry without a value. */
  readonly definitions: ReadonlyMap<string, Container | undefined>;
}

const TRIVIA = /\/\/[^\n]*|\/\*[^]*?\*\/|,/g;
const REST_OF_LINE = /^(?:[ \t]*(?:\/\/[^\n]*|\/\*.*?\*\/))+(?=[ \t]*\n)/;

function roleOf(parent: Role, key: string): Role {
  if (parent === "settings") return key === "waivers" ? "set" : "settings";
  if (key === "type" || (parent === "type" && (key === "items" || key === "values"))) return "type";
  if (key === "aliases") return "set";
  return parent === "type" && (key === "fields" || key === "symbols") ? key : "value";
}

const ITEM_ROLES: Partial<Record<Role, Role>> = { type: "type", fields: "field", symbols: "value", set: "value" };

function stringAt(node: Node, key: string): string | undefined {
  const value: unknown = findNodeAtLocation(node, [key])?.value;
  return typeof value === "string" ? value : undefined;
}

/** Gives a text that is equal for equal values, whatever their layout. */
export function contentKeyOf(syntax: Syntax | undefined): string | undefined {
  if (syntax === undefined) return undefined;
  if (syntax.kind === "value") return syntax.contentKey;
  if (syntax.kind === "named") return syntax.fullName;
  const parts = syntax.items.map(({ id, value }) => `${JSON.stringify(id)}:${contentKeyOf(value)!}`);
  return `${syntax.kind}(${(syntax.kind === "object" || syntax.role === "set" ? parts.sort() : parts).join()})`;
}

/** Parses a text that must be valid JSON, with or without comments, and whose lines end in "\n". */
export function parseDocument(text: string, rootRole: Role): Document {
  const definitions = new Map<string, Container | undefined>();
  const source = (node: Node): string => text.slice(node.offset, endOf(node));
  const gap = (from: number, to: number): string => text.slice(from, to).replace(TRIVIA, (s) => (s === "," ? "" : s));

  const contentKey = (node: Node): string => {
    const parts = node.children?.map(contentKey);
    if (parts) return `${node.type}(${(node.type === "object" ? parts.sort() : parts).join()})`;
    return node.type === "string" ? JSON.stringify(node.value) : source(node);
  };

  const container = (node: Node, role: Role, namespace: string): Container => {
    const children = node.children ?? [];
    const items: Item[] = [];
    const close = endOf(node) - 1;
    let pending = gap(node.offset + 1, children[0]?.offset ?? close);
    for (const [index, child] of children.entries()) {
      const [key, valueNode = child] = child.type === "property" ? child.children! : [];
      const itemRole = key ? roleOf(role, key.value as string) : ITEM_ROLES[role]!;
      const isKeyword = key?.value === "type" && role === "type";
      const value = convert(valueNode, isKeyword ? "value" : itemRole, namespace);
      const label = key ? (key.value as string) : stringAt(child, role === "fields" ? "name" : "type");
      const id = (!key && value.kind === "named" ? value.fullName : label) ?? String(child.value ?? contentKey(child));
      const following = gap(endOf(child), children[index + 1]?.offset ?? close);
      const after = REST_OF_LINE.exec(following)?.[0] ?? "";
      items.push({ id, before: pending + text.slice(child.offset, valueNode.offset), value, after });
      pending = following.slice(after.length);
    }
    return { kind: node.type === "object" ? "object" : "array", role, items, end: pending };
  };

  const convert = (node: Node, role: Role, namespace: string): Syntax => {
    if (role === "type" && node.type === "string" && !isPrimitiveType(node.value as string)) {
      const name = node.value as string;
      const fullName = [qualify(name, namespace), name].find((one) => definitions.has(one)) ?? qualify(name, namespace);
      definitions.set(fullName, definitions.get(fullName));
      return { kind: "named", fullName, text: source(node), namespace };
    }
    if (role === "type" && DEFINING_TYPES.includes(stringAt(node, "type") ?? "")) {
      const fullName = qualify(stringAt(node, "name") ?? "", stringAt(node, "namespace") ?? namespace);
      definitions.set(fullName, container(node, role, namespaceOf(fullName)));
      return { kind: "named", fullName, text: JSON.stringify(fullName), namespace };
    }
    const isDivisible = node.type === "array" ? role in ITEM_ROLES : node.type === "object" && role !== "value";
    if (isDivisible) return container(node, role, namespace);
    return { kind: "value", text: source(node), contentKey: contentKey(node) };
  };

  const top = parseTree(text, [], { allowTrailingComma: true })!;
  const root = convert(top, rootRole, "");
  return { before: text.slice(0, top.offset), root, after: text.slice(endOf(top)), definitions };
}

/** Prints a document, and defines each type where it is first used. `unused` names the types that nothing uses. */
export function printDocument(document: Document): { text: string; unused: string[] } {
  const unused = new Map(document.definitions);
  const print = (syntax: Syntax): string => {
    if (syntax.kind === "value") return syntax.text;
    if (syntax.kind === "named") {
      const definition = unused.get(syntax.fullName);
      unused.delete(syntax.fullName);
      return definition ? print(keepingName(definition, syntax.fullName, syntax.namespace)) : syntax.text;
    }
    const items = syntax.items.map(({ before, value, after }, index) => {
      const next = syntax.items[index + 1];
      const needsBreak = after.includes("//") && !/^[ \t]*\n/.test(next?.before ?? syntax.end);
      return `${before}${print(value)}${next ? "," : ""}${after}${needsBreak ? "\n" : ""}`;
    });
    const body = items.join("") + syntax.end;
    return syntax.kind === "object" ? `{${body}}` : `[${body}]`;
  };
  return { text: document.before + print(document.root) + document.after, unused: [...unused.keys()] };
}

/** A definition that inherits its namespace gets its full name spelled out when it moves into another namespace. */
function keepingName(definition: Container, fullName: string, namespace: string): Container {
  if (namespaceOf(fullName) === namespace || definition.items.some(({ id }) => id === "namespace")) return definition;
  const text = JSON.stringify(fullName.includes(".") ? fullName : `.${fullName}`);
  const value: Syntax = { kind: "value", text, contentKey: text };
  return { ...definition, items: definition.items.map((item) => (item.id === "name" ? { ...item, value } : item)) };
}
