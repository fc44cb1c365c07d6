// A protocol may take types from other protocols, as a subject does from its references. It uses the files of their
// highest versions as it uses the tree's shared files: a staged version follows them, and a locked one keeps copies.
import { type Json, member } from "../../schema/json.js";
import { stringsAt } from "../config/config.js";
import { ownSettings } from "../config/settings.js";
import { isWithin } from "../files/disk.js";
import type { Protocol, Tree } from "../model.js";
import type { ProtocolLayout } from "./layout.js";
import type { LoadedVersion, VersionLoader } from "./version-loader.js";

export interface LoadedProtocol {
  readonly name: string;
  readonly versions: readonly LoadedVersion[];
  readonly referencedFiles: readonly string[];
}

/** Reads a protocol's `references` from a config that is not validated yet. */
export function referencesIn(config: Json | undefined, protocol: string): string[] {
  const settings = config && member(config, "settings");
  return stringsAt(settings && member(settings, protocol), "references").map(({ text }) => text);
}

/** Loads each protocol after those that it refers to. */
export function loadProtocols(
  layouts: readonly ProtocolLayout[],
  loader: VersionLoader,
  config: Json | undefined,
): LoadedProtocol[] {
  const byName = new Map(layouts.map((layout) => [layout.name, layout]));
  const loaded = new Map<ProtocolLayout, LoadedProtocol | undefined>();
  /** The main file comes first. Within a circle, only the folder's own files are known. */
  const filesOf = (layout: ProtocolLayout): readonly string[] => {
    const highest = (loaded.has(layout) ? loaded.get(layout) : load(layout))?.versions.at(-1);
    return highest?.file
      ? [highest.file, ...highest.otherFiles, ...highest.sharedFiles]
      : layout.versions.at(-1)!.files;
  };
  const load = (layout: ProtocolLayout): LoadedProtocol => {
    const { name, folder } = layout;
    loaded.set(layout, undefined);
    const lists = referencesIn(config, name)
      .flatMap((other) => byName.get(other) ?? [])
      .map(filesOf);
    // A protocol's own definition of its type wins over another's copy of it.
    const files = new Set([...lists.flatMap((list) => list.slice(0, 1)), ...lists.flat()]);
    const referencedFiles = [...files].filter((file) => !isWithin(folder, file));
    const versions = layout.versions.map((one) => loader.load(name, one, referencedFiles));
    const protocol = { name, versions, referencedFiles };
    loaded.set(layout, protocol);
    return protocol;
  };
  return layouts.map((layout) => loaded.get(layout) ?? load(layout));
}

const indexes = new WeakMap<Tree["protocols"], Map<string, Protocol>>();

/** The protocols that a protocol's `references` name. */
export function referencedBy({ config, protocols }: Tree, protocol: Protocol): Protocol[] {
  const { references = [] } = ownSettings(config, protocol);
  if (references.length === 0) return [];
  const byName = indexes.get(protocols) ?? new Map(protocols.map((one) => [one.name, one]));
  indexes.set(protocols, byName);
  return references.flatMap((name) => byName.get(name) ?? []).filter((other) => other !== protocol);
}

/** Gives these protocols, and all that they refer to, directly or not. */
export function withReferenced(tree: Tree, protocols: readonly Protocol[]): Protocol[] {
  const all = new Set(protocols);
  // The set grows as it is walked.
  for (const protocol of all) for (const other of referencedBy(tree, protocol)) all.add(other);
  return [...all];
}
