// Makes a tree of loose .avsc files.
import { realpathSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import type { Finding } from "../compat/finding.js";
import { TypeLibrary } from "../schema/library.js";
import { isNamed, type Schema } from "../schema/model.js";
import { DEFINE_IT } from "../schema/unknown-type.js";
import { isSchemaFile, versionOfFolder, visibleEntries } from "./layout.js";
import { digestOf } from "./lock.js";
import type { Tree } from "./model.js";
import { nameFault, usableName } from "./protocol-name.js";
import { jsonOf, type SchemaFile, SchemaFiles, typesDefinedBy, typesWantedBy, unreferenced } from "./schema-files.js";
import { freeFileName } from "./shared-types.js";
import type { Transaction } from "./transaction.js";
import { UsageError } from "./usage-error.js";

interface Loose extends SchemaFile {
  readonly schema: Schema;
}

export interface Adoption {
  /** Where there are any, nothing is adopted. */
  readonly findings: readonly Finding[];
  readonly copies: readonly (readonly [from: string, to: string])[];
  /** The IDL and RPC protocol files below the folder, which only `import` reads. */
  readonly leftOut: readonly string[];
}

const isImportable = (name: string): boolean => /\.av(dl|pr)$/i.test(name);

export function describeLeftOut({ display }: Tree, paths: readonly string[]): string {
  const listed =
    paths.slice(0, 20).map(display).join(", ") + (paths.length > 20 ? ` and ${paths.length - 20} more` : "");
  return `Left out ${listed}: --from takes only .avsc files. \`avrolve import FILE\` takes IDL and RPC protocols.`;
}

function avroFilesBelow(tree: Tree, folder: string, visited = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  return visibleEntries(tree.source, folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.kind === "file") return isSchemaFile(entry) || isImportable(entry.name) ? [path] : [];
    return entry.name === "node_modules" || path === tree.protocolsFolder ? [] : avroFilesBelow(tree, path, visited);
  });
}

/** One file a type. */
function distinct({ display }: Tree, files: readonly Loose[]): Loose[] {
  const byName = new Map<string, Loose>();
  for (const file of files) {
    const name = isNamed(file.schema) ? file.schema.fullName : file.path;
    const first = byName.get(name);
    if (!first) byName.set(name, file);
    else if (digestOf(first.schema) !== digestOf(file.schema)) {
      throw new UsageError(
        `${display(first.path)} and ${display(file.path)} define ${name} differently. If they are two versions, ` +
          "adopt the older alone, then run `avrolve bump` and put the newer in the new folder.",
      );
    }
  }
  return [...byName.values()];
}

/** The files whose type no other names; and where types only name each other in a circle, the first of those. */
function entryPoints(files: readonly Loose[]): Loose[] {
  const wanted = new Set(files.flatMap(typesWantedBy));
  const isNamedElsewhere = (file: Loose): boolean =>
    (isNamed(file.schema) ? [file.schema.fullName] : typesDefinedBy(file)).some((name) => wanted.has(name));
  const definers = new Map(files.flatMap((file) => typesDefinedBy(file).map((name) => [name, file] as const)));
  const reached = new Set<Loose>();
  const reach = (start: Loose): Loose => {
    const queue = [start];
    for (const file of queue) {
      if (reached.has(file)) continue;
      reached.add(file);
      queue.push(...typesWantedBy(file).flatMap((name) => definers.get(name) ?? []));
    }
    return start;
  };
  const entries = files.filter((file) => !isNamedElsewhere(file)).map(reach);
  for (const file of files) {
    if (!reached.has(file) && typesWantedBy(file).some((name) => definers.has(name))) entries.push(reach(file));
  }
  return entries;
}

/** The type's name; with its namespace where two are alike. */
function protocolNames(entries: readonly Loose[]): string[] {
  const usable = (name: string): string => (nameFault(name) ? usableName(name) : name);
  const short = entries.map(({ schema, path }) => usable(isNamed(schema) ? schema.name : basename(path).slice(0, -5)));
  const uses = new Map<string, number>();
  for (const name of short) uses.set(name.toLowerCase(), (uses.get(name.toLowerCase()) ?? 0) + 1);
  return entries.map(({ schema }, index) =>
    uses.get(short[index]!.toLowerCase())! > 1 && isNamed(schema) ? usable(schema.fullName) : short[index]!,
  );
}

/** Versions that are laid out already would be taken for rival definitions, or lose their numbers. */
function refuseTree({ display }: Tree, folder: string, files: readonly SchemaFile[]): void {
  const isInPlace = ({ path }: SchemaFile): boolean => {
    const [name, version = "", file] = relative(folder, path).split(sep);
    return versionOfFolder(version) !== undefined && file === `${name!}.avsc`;
  };
  if (!files.every(isInPlace)) return;
  throw new UsageError(
    `${display(folder)} is a protocol tree already. Adopt it where it is: avrolve init --protocols ${display(folder)}`,
  );
}

export function adopt(transaction: Transaction, tree: Tree, folder: string): Adoption {
  const { source, display, protocolsFolder } = tree;
  if (!source.list(folder)) throw new UsageError(`There is no folder ${display(folder)}.`);
  const reader = new SchemaFiles(source, display);
  const paths = avroFilesBelow(tree, folder);
  const leftOut = paths.filter(isImportable);
  const found = paths.filter((path) => !isImportable(path)).map((path) => reader.read(path));
  if (found.length === 0) {
    const others = leftOut.length > 0 ? ` ${describeLeftOut(tree, leftOut)}` : "";
    throw new UsageError(`${display(folder)} holds no .avsc file.${others}`);
  }
  refuseTree(tree, folder, found);
  const library = new TypeLibrary(jsonOf(found));
  const parsed = found.flatMap((file) => {
    const schema = file.json && reader.parse(file.json, library, found);
    return schema ? [{ ...file, schema }] : [];
  });
  if (reader.findings.length > 0) {
    const findings = reader.findings.map((one) =>
      one.fix === DEFINE_IT.inTree ? { ...one, fix: DEFINE_IT.belowFolder } : one,
    );
    return { findings, copies: [], leftOut };
  }

  const files = distinct(tree, parsed);
  const entries = entryPoints(files);
  const taken = new Set(visibleEntries(source, protocolsFolder).map(({ name }) => name.toLowerCase()));
  const mains = protocolNames(entries).map((name, index) => {
    const { path } = entries[index]!;
    if (taken.has(name.toLowerCase())) {
      throw new UsageError(
        `${display(path)} would become the protocol ${name}, but that name is taken. If it is adopted already, change it with \`avrolve bump ${name}\`; otherwise move it away.`,
      );
    }
    taken.add(name.toLowerCase());
    return [path, join(protocolsFolder, name, "v1", `${name}.avsc`)] as const;
  });
  const unshared = new Set(unreferenced(files));
  const shared = files
    .filter((file) => !unshared.has(file) && !tree.sharedFiles.includes(file.path))
    .map(({ path }) => [path, join(protocolsFolder, freeFileName(basename(path), taken))] as const);
  const copies = [...mains, ...shared];
  for (const [from, to] of copies) transaction.write(to, source.read(from)!);
  return { findings: [], copies, leftOut };
}
