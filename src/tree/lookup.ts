// Looks up the protocols and versions that a user names. Where one is missing, the UsageError says what the tree has.
import { basename, dirname } from "node:path";
import { didYouMean, suggestOrList } from "../schema/suggest.js";
import type { VersionedSchema } from "../schema/versions.js";
import { describeVersions, versionOfFolder, visibleEntries } from "./load/layout.js";
import type { Protocol, Tree, Version } from "./model.js";
import { UsageError } from "./usage-error.js";

export function protocolNamed(tree: Tree, name: string): Protocol {
  const protocol = findProtocol(tree, name);
  if (protocol) return protocol;
  const names = tree.protocols.map((one) => one.name);
  // A shell completes a protocol's name to its path.
  const meant = name.split(/[/\\]/).findLast((part) => names.includes(part)) ?? name;
  throw new UsageError(`There is no protocol ${JSON.stringify(name)}. ${suggestOrList(meant, names)}`);
}

/** Looks up each name once, however often it is given. */
export function protocolsNamed(tree: Tree, names: readonly string[]): Protocol[] {
  return [...new Set(names)].map((name) => protocolNamed(tree, name));
}

export function versionNumbered({ name, versions }: Protocol, number: number): Version {
  const version = versions.find((one) => one.version === number);
  if (version) return version;
  throw new UsageError(
    `${name} has no version ${number}. It has ${describeVersions(versions.map((one) => one.version))}.`,
  );
}

export function validVersions(versions: readonly Version[]): VersionedSchema[] {
  return versions.flatMap(({ version, schema, label }) =>
    schema ? [{ version, schema, ...(label && { label }) }] : [],
  );
}

export function requireProtocols(tree: Tree): Tree {
  if (tree.protocols.length > 0 || tree.sources?.findings.length) return tree;
  if (tree.sources) throw new UsageError("The sources declare no type. Check their paths.");
  const { source, display, protocolsFolder } = tree;
  const folder = display(protocolsFolder);
  if (source.read(protocolsFolder)) {
    throw new UsageError(`${folder} is a file. Name the tree: the folder that holds <Name>/v<N>/<Name>.avsc.`);
  }
  if (!source.list(protocolsFolder)) {
    const ways =
      "Run `avrolve init` to start a tree, or name yours with --protocols or in avrolve.json. For schemas that are edited in place, run `avrolve check PATH` or `avrolve init --sources DIR`.";
    const siblings = visibleEntries(source, dirname(protocolsFolder)).filter(({ kind }) => kind === "folder");
    const meant = didYouMean(
      basename(protocolsFolder),
      siblings.map(({ name }) => name),
    );
    throw new UsageError(`There is no folder ${folder}. ${meant ?? ways}`);
  }
  const entries = visibleEntries(source, protocolsFolder);
  let advice = `Adopt loose .avsc files with \`avrolve init --from DIR\`, or lay them out as ${folder}/<Name>/v1/<Name>.avsc.`;
  if (entries.length === 0)
    advice = "Run `avrolve init` for an example, or `avrolve init --from DIR` to adopt .avsc files.";
  if (entries.some(({ name }) => versionOfFolder(name) !== undefined)) {
    advice = `It looks like the protocol ${basename(protocolsFolder)}: name its parent, ${display(dirname(protocolsFolder))}.`;
  } else if (versionOfFolder(basename(protocolsFolder)) !== undefined && entries.length > 0) {
    const protocol = dirname(protocolsFolder);
    advice = `It looks like a version of ${basename(protocol)}: name the tree, ${display(dirname(protocol))}.`;
  }
  throw new UsageError(`${folder} holds no protocol. ${advice}`);
}

export function findProtocol(tree: Tree, name: string | undefined): Protocol | undefined {
  return tree.protocols.find((protocol) => protocol.name === name);
}

export function findVersion(tree: Tree, name: string, number: number): Version | undefined {
  return findProtocol(tree, name)?.versions.find(({ version }) => version === number);
}

/** Lists the shared files, and the schema files of every version. */
export function treeFilesOf({ sharedFiles, protocols }: Tree): string[] {
  const versions = protocols.flatMap((protocol) => protocol.versions);
  return [...sharedFiles, ...versions.flatMap(({ file, otherFiles }) => [...(file ? [file] : []), ...otherFiles])];
}
