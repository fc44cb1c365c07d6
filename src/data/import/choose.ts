// Chooses which of a file's types to import.
import { parse } from "node:path";
import { type Json, stringMember } from "../../schema/json.js";
import { isNamed, type Schema } from "../../schema/model.js";
import { qualify, shortNameOf } from "../../schema/names.js";
import { DEFINING_TYPES, type Definition, outlineOf } from "../../schema/parse/library.js";
import { listed, suggestOrList } from "../../schema/suggest.js";
import { asProtocolName } from "../../tree/load/layout.js";
import { findProtocol } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { highestOf } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import type { Declarations } from "./declarations.js";

export interface Choice {
  /** The type to import. Default: the file's schema, or else its outermost type. */
  readonly type?: string | undefined;
  /** The protocol's name. Default: that of the protocol which has the type already, or else the type's. */
  readonly name?: string | undefined;
  /** Whether a file that lists types means their union. Default: only if the protocol is a union already. */
  readonly union?: boolean | undefined;
}

export function definitionsIn(types: readonly Json[]): Definition[] {
  return types.flatMap((type) => outlineOf(type).definitions);
}

/** Takes a full name, or a short one that only one type has. Returns the full name. */
function typeNamed({ own, imported }: Declarations, name: string, file: string): string {
  const all = [...new Set(definitionsIn([...own, ...imported]).map(({ fullName }) => fullName))];
  const matches = all.includes(name) ? [name] : all.filter((fullName) => shortNameOf(fullName) === name);
  if (matches.length === 1) return matches[0]!;
  if (matches.length > 1)
    throw new UsageError(`${file} has several types named ${name}. Choose from ${listed(matches)}.`);
  const advice = all.length > 0 ? suggestOrList(name, name.includes(".") ? all : all.map(shortNameOf)) : "It has none.";
  throw new UsageError(`${file} has no type ${JSON.stringify(name)}. ${advice}`);
}

/**
 * Finds the types that no other uses, and prefers the records among them. In a circle of types, each is a candidate.
 */
function outermost(types: readonly Json[]): Definition[] {
  const declared = types
    .flatMap((type) => (type.kind === "array" ? type.items : type))
    .flatMap((type) => outlineOf(type).definitions.slice(0, 1));
  const used = new Set(
    declared.flatMap(({ file, fullName }) => {
      const names = outlineOf(file).references.flatMap(([name, namespace]) => [qualify(name, namespace), name]);
      return names.filter((name) => name !== fullName);
    }),
  );
  const unused = declared.filter(({ fullName }) => !used.has(fullName));
  const isRecord = ({ json }: Definition): boolean => stringMember(json, "type") === "record";
  return [unused.filter(isRecord), declared.filter(isRecord), unused].find(({ length }) => length > 0) ?? [];
}

/**
 * Picks the only outermost type. Among several, it picks the one that is named like the protocol, or else like the
 * file.
 */
function likelyType({ own, imported, main }: Declarations, file: string, protocol: string | undefined): string {
  const names = [...new Set(outermost(own.length > 0 ? own : imported).map(({ fullName }) => fullName))];
  if (names.length === 0) throw new UsageError(`${file} declares no type, so there is nothing to import.`);
  const hint = (protocol ?? asProtocolName(parse(file).name)).toLowerCase();
  const matches = names.length === 1 ? names : names.filter((name) => shortNameOf(name).toLowerCase() === hint);
  if (matches.length === 1) return matches[0]!;
  const asUnion = main
    ? " If each message is their union, which starts with the number of its branch, pass --union."
    : "";
  throw new UsageError(
    `${file} has several types that could be the protocol: ${listed(names)}. Choose one with --type.${asUnion}`,
  );
}

/** To Avro, an array of definitions is a union. Teams write it to keep several types in one file. */
export function isList(json: Json | undefined): boolean {
  if (json?.kind !== "array" || json.items.length === 0) return false;
  return json.items.every((item) => DEFINING_TYPES.includes(stringMember(item, "type") ?? ""));
}

function highestSchemaOf(tree: Tree, name: string | undefined): Schema | undefined {
  const protocol = findProtocol(tree, name);
  return protocol && highestOf(protocol).schema;
}

/** The full name of the type to import, or undefined for the file's own schema. Throws a UsageError. */
export function chosenType(
  tree: Tree,
  declarations: Declarations,
  file: string,
  { type, name, union }: Choice,
): string | undefined {
  const { own, imported, main } = declarations;
  if (type !== undefined) return typeNamed(declarations, type, file);
  if (union && main?.kind !== "array") {
    throw new UsageError(`${file} is not a JSON array of types, so --union does not apply. Leave it out.`);
  }
  if (main && !isList(main)) return undefined;
  if (main && (union ?? highestSchemaOf(tree, name ?? asProtocolName(parse(file).name))?.type === "union"))
    return undefined;
  // The protocol's type is meant, even where another type has come to embed it.
  const known = highestSchemaOf(tree, name);
  const isDeclared = (fullName: string): boolean =>
    definitionsIn([...own, ...imported]).some((one) => one.fullName === fullName);
  return known && isNamed(known) && isDeclared(known.fullName) ? known.fullName : likelyType(declarations, file, name);
}
