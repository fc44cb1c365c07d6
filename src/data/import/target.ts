// Decides which protocol an imported schema belongs to.
import { parse } from "node:path";
import { describeType } from "../../schema/describe.js";
import { sha256Hex } from "../../schema/fingerprint.js";
import { isNamed, type NamedSchema } from "../../schema/model.js";
import { listed } from "../../schema/suggest.js";
import { protocolNameProblem, asProtocolName } from "../../tree/load/layout.js";
import { findProtocol } from "../../tree/lookup.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import type { Extract } from "./extract.js";

/** The share of their fields or symbols that two types must have in common to look like one type, renamed. */
const MIN_SIMILARITY = 0.6;
/** A protocol's name is also that of a folder and of files. */
const MAX_NAME_LENGTH = 200;

export interface Target {
  readonly name: string;
  /** The full name that the protocol's type had, where the import takes it to be renamed. */
  readonly renamedFrom?: string;
  /** The protocols that a new one looks like, although their own types are still among the sources. */
  readonly lookalikes?: readonly string[];
}

/** A protocol that the imported type may be, under another name. */
interface RenameCandidate {
  readonly name: string;
  /** The full name of the protocol's latest named type. */
  readonly fullName: string;
  readonly sameName: boolean;
  readonly sameFile: boolean;
  readonly sameMembers: boolean;
}

const folded = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

function typesOf({ versions }: Protocol): NamedSchema[] {
  return versions.flatMap(({ schema }) => (schema && isNamed(schema) ? schema : []));
}

function membersOf(schema: NamedSchema): readonly string[] {
  if (schema.type === "record") return schema.fields.map((field) => `${field.name} ${describeType(field.type)}`);
  return schema.type === "enum" ? schema.symbols : [];
}

/** Unrelated types often have one member in common, such as an id, so that counts only where `isSuspected`. */
function haveSameMembers(one: NamedSchema, other: NamedSchema, isLikely: boolean): boolean {
  const [own, others] = [membersOf(one), new Set(membersOf(other))];
  const common = own.filter((member) => others.has(member)).length;
  const fewest = isLikely ? 1 : one.namespace === other.namespace ? 2 : 3;
  return common >= fewest && common >= MIN_SIMILARITY * Math.max(own.length, others.size);
}

function renameCandidates(schema: NamedSchema, tree: Tree, file: string): RenameCandidate[] {
  const stem = folded(parse(file).name);
  return tree.protocols.flatMap((protocol) => {
    const last = typesOf(protocol).at(-1);
    if (!last) return [];
    const sameName = last.name === schema.name;
    const sameFile = stem !== "" && [protocol.name, last.name, last.fullName].map(folded).includes(stem);
    const sameMembers = haveSameMembers(schema, last, sameFile);
    if (!sameName && !sameFile && !sameMembers) return [];
    return { name: protocol.name, fullName: last.fullName, sameName, sameFile, sameMembers };
  });
}

function describeEvidence({ name, fullName, sameName, sameFile }: RenameCandidate): string {
  const evidence = sameName ? "name" : sameFile ? "file's name" : "fields or symbols";
  return `${fullName} of the protocol ${name}, by its ${evidence}`;
}

/** The type's own name as far as a protocol can have it, or else the file's. */
function newName(schema: NamedSchema, file: string): string {
  const names = [
    protocolNameProblem(schema.name) ? asProtocolName(schema.name) : schema.name,
    asProtocolName(parse(file).name),
  ];
  const name = names.find((one) => /[a-z]/i.test(one)) ?? `Protocol_${sha256Hex(schema.fullName).slice(0, 6)}`;
  return name.slice(0, MAX_NAME_LENGTH);
}

function likelyTarget(tree: Tree, { schema, isAmongSources }: Extract, file: string): Target {
  if (!isNamed(schema)) return { name: asProtocolName(parse(file).name) };
  const name = newName(schema, file);
  const names = [schema.fullName, ...schema.aliases];
  const sameType = tree.protocols
    .filter((protocol) => typesOf(protocol).some(({ fullName }) => names.includes(fullName)))
    .map((protocol) => protocol.name);
  if (sameType.includes(name)) return { name };
  if (sameType.length === 1) return { name: sameType[0]! };
  if (sameType.length > 1)
    throw new UsageError(`${file} could be a version of ${listed(sameType)}. Choose one with --protocol.`);

  const similar = renameCandidates(schema, tree, file);
  // A type that the sources still define was not renamed.
  const candidates = similar.filter(({ fullName }) => !isAmongSources(fullName));
  const [sure, ...others] = candidates.filter(({ sameFile, sameMembers }) => sameFile && sameMembers);
  if (sure && others.length === 0) return { name: sure.name, renamedFrom: sure.fullName };
  if (findProtocol(tree, name)) {
    throw new UsageError(
      `The protocol ${name} exists, and its type is not ${schema.fullName}. ` +
        `To add a version to it all the same, pass --protocol ${name}; for a new protocol, pass another name.`,
    );
  }
  const lookalikes = similar.filter(({ sameMembers }) => sameMembers).map((one) => one.name);
  if (candidates.length === 0) return { name, lookalikes };
  throw new UsageError(
    `${schema.fullName} looks like ${candidates.slice(0, 3).map(describeEvidence).join(", or ")}. Nothing was changed.\n` +
      `If it is that type renamed, pass --protocol ${candidates[0]!.name}. For a new protocol, pass --protocol ${name}.`,
  );
}

/** Throws a UsageError where the user must choose. */
export function targetOf(tree: Tree, extract: Extract, file: string, given: string | undefined): Target {
  const target = given === undefined ? likelyTarget(tree, extract, file) : { name: given };
  const { name } = target;
  const fault = protocolNameProblem(name);
  if (fault)
    throw new UsageError(`The protocol name ${JSON.stringify(name)} ${fault}. Try --protocol ${asProtocolName(name)}.`);
  const sameButForCase = tree.protocols.find(
    (one) => one.name !== name && one.name.toLowerCase() === name.toLowerCase(),
  );
  if (!sameButForCase) return target;
  throw new UsageError(
    `${name} differs from the protocol ${sameButForCase.name} only in case, which many file systems ignore. ` +
      `Pass --protocol ${sameButForCase.name} for its next version, or another name for a new protocol.`,
  );
}
