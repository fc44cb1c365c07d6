import { formatLocation, invalid, SchemaError } from "../error.js";
import { groupBy } from "../groups.js";
import { itemsOf, type Json, member, printJson, stringMember } from "../json.js";
import { MAX_NAME_LENGTH } from "../limits.js";
import { LOGICAL_ATTRIBUTES } from "../logical-type.js";
import { isPrimitiveType } from "../model.js";
import { declaredName, namespaceOf, qualify } from "../names.js";

/** A named type's JSON, wherever in its file it stands. */
export interface Definition {
  readonly fullName: string;
  readonly json: Json;
  readonly enclosingNamespace: string;
  /** The JSON of the whole file. */
  readonly file: Json;
}

/** The names that a file defines and those that it uses, found without checking anything. */
export interface Outline {
  readonly definitions: readonly Definition[];
  /** The names that it uses, each as written and with its enclosing namespace. */
  readonly references: readonly (readonly [name: string, namespace: string])[];
}

export const DEFINING_TYPES = ["record", "error", "enum", "fixed"];
const outlines = new WeakMap<Json, Outline>();

export function outlineOf(file: Json): Outline {
  const known = outlines.get(file);
  if (known) return known;
  const definitions: Definition[] = [];
  const references: [string, string][] = [];
  const walk = (json: Json | undefined, namespace: string): void => {
    if (json === undefined) return;
    if (json.kind === "array") for (const branch of json.items) walk(branch, namespace);
    const type = json.kind === "string" ? json.text : stringMember(json, "type");
    if (type === undefined) return;
    if (json.kind === "string") references.push([type, namespace]);
    else if (type === "array" || type === "map") walk(member(json, type === "array" ? "items" : "values"), namespace);
    else if (!DEFINING_TYPES.includes(type)) references.push([type, namespace]);
    else {
      const fullName = declaredName(json, namespace);
      if (fullName === undefined || fullName.length > MAX_NAME_LENGTH) return;
      definitions.push({ fullName, json, enclosingNamespace: namespace, file });
      const fields = member(json, "fields");
      if (fields?.kind === "array")
        for (const field of fields.items) walk(member(field, "type"), namespaceOf(fullName));
    }
  };
  walk(file, "");
  const outline = { definitions, references };
  outlines.set(file, outline);
  return outline;
}

/** Named types, by full name. */
export interface TypeLookup {
  /** Throws a SchemaError where the definitions disagree. */
  find(fullName: string): Definition | undefined;
  defines(fullName: string): boolean;
  names(): string[];
}

/** The named types of a group of files, in front of those of a parent group. */
export class TypeLibrary implements TypeLookup {
  private readonly files: readonly Json[];
  private readonly parent: TypeLookup | undefined;
  private index: Map<string, Definition[]> | undefined;
  private readonly found = new Map<string, Definition | SchemaError>();

  constructor(files: readonly Json[], parent?: TypeLookup) {
    this.files = files;
    this.parent = parent;
  }

  private get definitions(): Map<string, Definition[]> {
    return (this.index ??= groupBy(
      this.files.flatMap((file) => outlineOf(file).definitions),
      ({ fullName }) => fullName,
    ));
  }

  find(fullName: string): Definition | undefined {
    const same = this.definitions.get(fullName);
    if (!same) return this.parent?.find(fullName);
    const found = this.found.get(fullName) ?? reconcile(same, (name) => this.defines(name));
    this.found.set(fullName, found);
    if (found instanceof SchemaError) throw found;
    return found;
  }

  names(): string[] {
    return [...this.definitions.keys(), ...(this.parent?.names() ?? [])];
  }

  defines(fullName: string): boolean {
    return this.definitions.has(fullName) || (this.parent?.defines(fullName) ?? false);
  }
}

/** Self-contained files often repeat a type. That is fine as long as they agree. */
export function reconcile(
  same: readonly Definition[],
  isDefined: (fullName: string) => boolean,
): Definition | SchemaError {
  const first = same[0]!;
  if (same.length === 1) return first;
  const expected = definitionKey(first, isDefined);
  const other = same.slice(1).find((definition) => definitionKey(definition, isDefined) !== expected);
  if (!other) return first;
  const message = `${first.fullName} is defined differently here and at ${formatLocation(first.json.location)}.`;
  return invalid(other.json, message, "Keep one definition, and refer to it by name elsewhere.");
}

/** Spells all that affects a definition's meaning, with only the full names of the named types within it. */
function definitionKey({ json: definition, fullName }: Definition, isDefined: (fullName: string) => boolean): string {
  const namespace = namespaceOf(fullName);
  const values = (json: Json, keys: readonly string[]): string[] =>
    keys.map((key) => member(json, key)).map((value) => (value ? printJson(value) : ""));
  const aliases = (json: Json, within: string): string[] =>
    itemsOf(member(json, "aliases"))
      .map((alias) => (alias.kind === "string" ? qualify(alias.text, within) : ""))
      .sort();
  const logical = (json: Json): string[] => values(json, LOGICAL_ATTRIBUTES);

  const type = (json: Json | undefined): unknown => {
    if (json?.kind === "array") return json.items.map(type);
    const name = json && (json.kind === "string" ? json.text : stringMember(json, "type"));
    if (!json || name === undefined) return null;
    if (isPrimitiveType(name)) return { [name]: logical(json) };
    if (json.kind === "object") {
      if (DEFINING_TYPES.includes(name)) return declaredName(json, namespace);
      if (name === "array") return { array: type(member(json, "items")) };
      if (name === "map") return { map: type(member(json, "values")) };
    }
    return [qualify(name, namespace), name].find(isDefined) ?? qualify(name, namespace);
  };

  const fields = itemsOf(member(definition, "fields")).map((field) => [
    values(field, ["name", "default"]),
    aliases(field, ""),
    type(member(field, "type")),
  ]);
  const own = values(definition, ["type", "symbols", "default", "size"]);
  return JSON.stringify([own, aliases(definition, namespace), logical(definition), fields]);
}
