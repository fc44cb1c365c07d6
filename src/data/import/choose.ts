// Which of a file's types is meant, and which protocol it belongs to.
import { parse } from "node:path";
import { type Json, stringMember } from "../../schema/json.js";
import { type Definition, outlineOf } from "../../schema/library.js";
import { isNamed, type Schema } from "../../schema/model.js";
import { qualify, shortNameOf } from "../../schema/names.js";
import { suggestOrList } from "../../schema/suggest.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { nameFault, usableName } from "../../tree/protocol-name.js";
import { UsageError } from "../../tree/usage-error.js";
import type { Declarations } from "./declarations.js";

export function definitionsIn(types: readonly Json[]): Definition[] {
  return types.flatMap((type) => outlineOf(type).definitions);
}

function listed(names: readonly string[]): string {
  return names.slice(0, 20).join(", ") + (names.length > 20 ? ", …" : "");
}

/** Takes a full name, or a short one that only one type has. Returns the full name. */
export function typeNamed({ own, imported }: Declarations, name: string, file: string): string {
  const all = [...new Set(definitionsIn([...own, ...imported]).map(({ fullName }) => fullName))];
  const matches = all.includes(name) ? [name] : all.filter((fullName) => shortNameOf(fullName) === name);
  if (matches.length === 1) return matches[0]!;
  if (matches.length > 1)
    throw new UsageError(`${file} has several types named ${name}. Choose from ${listed(matches)}.`);
  const advice = all.length > 0 ? suggestOrList(name, name.includes(".") ? all : all.map(shortNameOf)) : "It has none.";
  throw new UsageError(`${file} has no type ${JSON.stringify(name)}. ${advice}`);
}

/** Those that no other names, and of those the records, if any. In a circle of types, each could be the one. */
function outermost(types: readonly Json[]): Definition[] {
  const declared = types.flatMap((type) => outlineOf(type).definitions.slice(0, 1));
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

/** The sole outermost type; or among several, the one that is named as the protocol, or else as the file. */
export function likelyType({ own, imported }: Declarations, file: string, protocol: string | undefined): string {
  const names = [...new Set(outermost(own.length > 0 ? own : imported).map(({ fullName }) => fullName))];
  if (names.length === 0) throw new UsageError(`${file} declares no type, so there is nothing to import.`);
  const hint = (protocol ?? usableName(parse(file).name)).toLowerCase();
  const matches = names.length === 1 ? names : names.filter((name) => shortNameOf(name).toLowerCase() === hint);
  if (matches.length === 1) return matches[0]!;
  throw new UsageError(
    `${file} has several types that could be the protocol: ${listed(names)}. Choose one with --type.`,
  );
}

/** Whether `schema` is, by its name or an alias, a type that the protocol has been. */
function continues(schema: Schema, { versions }: Protocol): boolean {
  const names = isNamed(schema) ? [schema.fullName, ...schema.aliases] : [];
  return versions.some((one) => one.schema && isNamed(one.schema) && names.includes(one.schema.fullName));
}

function likelyName(tree: Tree, schema: Schema, file: string): string {
  const own = isNamed(schema) ? schema.name : usableName(parse(file).name);
  const name = nameFault(own) ? usableName(own) : own;
  const kin = tree.protocols.filter((protocol) => continues(schema, protocol)).map((protocol) => protocol.name);
  if (kin.includes(name)) return name;
  if (kin.length === 1) return kin[0]!;
  if (kin.length > 1) throw new UsageError(`${file} could be a version of ${listed(kin)}. Choose one with --protocol.`);
  if (!isNamed(schema) || !tree.protocols.some((protocol) => protocol.name === name)) return name;
  throw new UsageError(
    `The protocol ${name} exists, and its type is not ${schema.fullName}. ` +
      `To add a version to it all the same, pass --protocol ${name}; for a new protocol, pass another name.`,
  );
}

export function protocolName(tree: Tree, schema: Schema, file: string, given: string | undefined): string {
  const name = given ?? likelyName(tree, schema, file);
  const fault = nameFault(name);
  if (fault)
    throw new UsageError(`The protocol name ${JSON.stringify(name)} ${fault}. Try --protocol ${usableName(name)}.`);
  const twin = tree.protocols.find((one) => one.name !== name && one.name.toLowerCase() === name.toLowerCase());
  if (!twin) return name;
  throw new UsageError(
    `${name} differs from the protocol ${twin.name} only in case, which many file systems ignore. ` +
      `Pass --protocol ${twin.name} for its next version, or another name for a new protocol.`,
  );
}
