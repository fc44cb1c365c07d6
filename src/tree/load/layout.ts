// Finds the protocols and versions of a tree by the names of its folders, without reading any file.
import { basename, dirname, join } from "node:path";
import type { Finding } from "../../compat/finding.js";
import { asAvroName, isAvroName } from "../../schema/names.js";
import { inVersion, startOf, treeFinding } from "../check/tree-rules.js";
import type { Entry, Source } from "../files/disk.js";

/** Says why a name cannot be a protocol's, or gives undefined if it can. */
export function protocolNameProblem(name: string): string | undefined {
  if (!isAvroName(name)) return "is not an identifier: only A-Z, a-z, 0-9 and _ are allowed, and no digit first";
  if (name.toLowerCase() === "index") return "would overwrite the generated index.ts";
  return name === "__proto__" ? "has a special meaning in JavaScript" : undefined;
}

export function asProtocolName(name: string): string {
  const joined = name.replace(/(?:^|[-. ]+)(\p{L})/gu, (_match, letter: string) => letter.toUpperCase());
  const identifier = asAvroName(joined);
  return protocolNameProblem(identifier) ? `${identifier.replaceAll("_", "")}Protocol` : identifier;
}

export interface VersionLayout {
  readonly version: number;
  readonly folder: string;
  /** Its .avsc files. */
  readonly files: readonly string[];
}

export interface ProtocolLayout {
  readonly name: string;
  readonly folder: string;
  readonly versions: readonly VersionLayout[];
}

export interface Layout {
  readonly sharedFiles: readonly string[];
  readonly protocols: readonly ProtocolLayout[];
  readonly findings: readonly Finding[];
}

interface Scan {
  readonly source: Source;
  readonly display: (path: string) => string;
  readonly findings: Finding[];
}

/** Reads the number of a folder such as v3. Fifteen digits stay exact as a number, and adding zero turns -0 into 0. */
export function versionOfFolder(name: string): number | undefined {
  return /^v-?0*\d{1,15}$/i.test(name) ? Number(name.slice(1)) + 0 : undefined;
}

export function isSchemaFile({ name, kind }: Entry): boolean {
  return kind === "file" && /\.avsc$/i.test(name);
}

/** Lists a folder in order, without the entries whose names start with a dot. */
export function visibleEntries(source: Source, folder: string): Entry[] {
  return (source.list(folder) ?? []).filter(({ name }) => name[0] !== ".").sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Describes sorted version numbers, as in "v1 to v3, v7". */
export function describeVersions(versions: readonly number[], prefix = "v"): string {
  const runs: [first: number, last: number][] = [];
  for (const version of versions) {
    const run = runs.at(-1);
    if (run?.[1] === version - 1) run[1] = version;
    else runs.push([version, version]);
  }
  const describe = ([first, last]: [number, number]): string =>
    first === last ? `${prefix}${first}` : `${prefix}${first}${last === first + 1 ? "," : " to"} ${prefix}${last}`;
  return runs.map(describe).join(", ");
}

function scanVersion(scan: Scan, protocol: string, version: number, folder: string): VersionLayout {
  const entries = visibleEntries(scan.source, folder);
  for (const { name } of entries.filter(({ kind }) => kind === "folder")) {
    const message = `Folders within a version are not read, so ${name} is ignored.`;
    const fix = `Move its .avsc files up into ${basename(folder)}.`;
    const file = scan.display(join(folder, name));
    scan.findings.push(treeFinding("stray-folder", { message, fix, file, protocol, version }));
  }
  return { version, folder, files: entries.filter(isSchemaFile).map(({ name }) => join(folder, name)) };
}

function ignoredEntryFindings({ display }: Scan, folder: string, entry: Entry): Finding[] {
  const protocol = basename(folder);
  const file = display(join(folder, entry.name));
  const number = Number(/\d{1,15}/.exec(entry.name)?.[0] ?? 1);
  if (isSchemaFile(entry)) {
    const message = `${entry.name} lies outside any version folder, so it is ignored.`;
    const fix = `Move it to a folder such as ${protocol}/v${number}, or to the tree's root if it holds shared types.`;
    return [treeFinding("stray-schema", { message, fix, ...startOf(file), protocol })];
  }
  if (entry.kind === "file") {
    if (versionOfFolder(entry.name) === undefined) return [];
    const message = `${entry.name} is a file or a broken link, not a folder, so it is ignored.`;
    return [treeFinding("stray-folder", { message, fix: "Make it a folder, or delete it.", file, protocol })];
  }
  const message = `${entry.name} is not named like a version, so it is ignored.`;
  const fix = `Rename it to v and a whole number, such as v${number}, or move it out of the tree.`;
  return [treeFinding("stray-folder", { message, fix, file, protocol })];
}

function inSequence({ display, findings }: Scan, protocol: string, all: VersionLayout[]): VersionLayout[] {
  const unusualSpelling = ({ version, folder }: VersionLayout): number => Number(basename(folder) !== `v${version}`);
  const versions: VersionLayout[] = [];
  for (const next of all.sort((a, b) => a.version - b.version || unusualSpelling(a) - unusualSpelling(b))) {
    const { version, folder, files } = next;
    const last = versions.at(-1);
    const place = { ...inVersion({ display }, { file: files[0], folder }), protocol, version };
    if (last?.version === version) {
      const message = `${basename(last.folder)} and ${basename(folder)} are both version ${version} of ${protocol}.`;
      findings.push(treeFinding("duplicate-version", { message, fix: "Delete or renumber one of them.", ...place }));
      continue;
    }
    if (last && last.version + 1 < version) {
      const message = `${protocol} goes from v${last.version} to v${version}.`;
      const fix = `Restore what lay between, or rename ${basename(folder)} to v${last.version + 1} if it is new.`;
      findings.push(treeFinding("version-gap", { message, fix, ...place }));
    }
    versions.push(next);
  }
  return versions;
}

function scanProtocol(scan: Scan, folder: string): ProtocolLayout[] {
  const name = basename(folder);
  const found: VersionLayout[] = [];
  const ignored: Finding[] = [];
  for (const entry of visibleEntries(scan.source, folder)) {
    const version = entry.kind === "folder" ? versionOfFolder(entry.name) : undefined;
    if (version === undefined) ignored.push(...ignoredEntryFindings(scan, folder, entry));
    else found.push(scanVersion(scan, name, version, join(folder, entry.name)));
  }
  if (found.length === 0) {
    const message = `${name} holds no version folder, so it is ignored.`;
    const fix = `Put its schema in ${name}/v1/${name}.avsc. If it holds shared types, move them to the tree's root.`;
    scan.findings.push(treeFinding("stray-folder", { message, fix, file: scan.display(folder) }));
    return [];
  }
  scan.findings.push(...ignored);
  return [{ name, folder, versions: inSequence(scan, name, found) }];
}

function checkNames({ display, findings }: Scan, protocols: readonly ProtocolLayout[]): void {
  const seen = new Map<string, string>();
  for (const { name, folder } of protocols) {
    const sameButForCase = seen.get(name.toLowerCase());
    seen.set(name.toLowerCase(), name);
    const fault =
      protocolNameProblem(name) ??
      (sameButForCase && `differs from ${sameButForCase} only in case, which many file systems ignore`);
    if (!fault) continue;
    const message = `The protocol name ${JSON.stringify(name)} ${fault}.`;
    const fix = protocolNameProblem(name)
      ? `Rename the folder, to ${asProtocolName(name)} for example.`
      : "Rename one of the two.";
    findings.push(treeFinding("invalid-protocol-name", { message, fix, file: display(folder), protocol: name }));
  }
}

export function scanLayout(root: string, source: Source, display: (path: string) => string): Layout {
  const scan: Scan = { source, display, findings: [] };
  const entries = visibleEntries(source, root);
  const protocols = entries.flatMap(({ name, kind }) =>
    kind === "folder" ? scanProtocol(scan, join(root, name)) : [],
  );
  checkNames(scan, protocols);
  const sharedFiles = entries.filter(isSchemaFile).map(({ name }) => join(root, name));
  return { sharedFiles, protocols, findings: scan.findings };
}

/** If the path is a version's main schema, such as Order/v2/Order.avsc, gives the version and the protocol's folder. */
export function versionOfFile(path: string): { protocolFolder: string; version: number } | undefined {
  const [version, protocolFolder] = [versionOfFolder(basename(dirname(path))), dirname(dirname(path))];
  const isMain = basename(path) === `${basename(protocolFolder)}.avsc`;
  return isMain && version !== undefined ? { protocolFolder, version } : undefined;
}

/**
 * Finds the folders that look like protocol trees, because these files include several versions of one protocol in
 * them.
 */
export function treesAmong(paths: readonly string[]): string[] {
  const folders = paths.flatMap((path) => versionOfFile(path)?.protocolFolder ?? []).sort();
  return [...new Set(folders.filter((folder, index) => folder === folders[index + 1]).map(dirname))];
}
