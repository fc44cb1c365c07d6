// Loads the tree as a commit has it. The branch is not to blame for that commit's faults, so loading never fails on
// them.
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ifPresent, isWithin, pathFrom, type Source } from "../files/disk.js";
import { CommitSource } from "../git/commit-source.js";
import { type Git, gitAround, repositoryRoot } from "../git/git.js";
import { isSchemaFile, versionOfFolder, visibleEntries } from "../load/layout.js";
import { loadTree, locateTree, type Overrides } from "../load/load.js";
import { referencesIn } from "../load/references.js";
import { LOCK_NAME } from "../lock/lock.js";
import { findProtocol, findVersion } from "../lookup.js";
import type { Tree, Version } from "../model.js";
import { UsageError } from "../usage-error.js";
import { comparableText } from "./findings.js";

export interface Snapshot extends Tree {
  /** Why the commit's own config or lock was set aside. */
  readonly fault?: string | undefined;
}

/** Opens the config's repository, or the tree's if the tree lies in another. */
export function gitFor({ configFile, protocolsFolder, display }: Tree): Git {
  const home = repositoryRoot(dirname(configFile));
  const git = gitAround(home !== undefined && isWithin(home, protocolsFolder) ? home : protocolsFolder);
  const target = ifPresent(() => realpathSync(protocolsFolder));
  if (target === undefined || isWithin(realpathSync(git.root), target)) return git;
  throw new UsageError(
    `${display(protocolsFolder)} is a link out of the repository, which so has no history of it. Give --protocols its real path, ${target}.`,
  );
}

/**
 * Gives the checked folders as paths from a commit's config. Where they hold today's version folders, they also cover the
 * commit's, which may have been elsewhere.
 */
function pathsFrom(home: string, { sources, protocols }: Tree): string[] {
  const folders = sources?.selection.patterns.filter(({ glob }) => !glob) ?? [];
  return [
    ...folders.map(({ base }) => pathFrom(home, base)),
    ...(protocols.some(({ inPlace }) => !inPlace) ? ["."] : []),
  ];
}

/**
 * Loads the tree `head` as the commit has it, even if it has moved since. The result has no protocols if the commit
 * lacks the tree.
 */
export function loadSnapshot(git: Git, commit: string, head: Tree, overrides: Overrides = {}): Snapshot {
  const committed = new CommitSource(git, commit);
  // A config outside the repository has no history, so today's applies to every commit.
  const read: Source["read"] = (file) => (isWithin(git.root, file) ? committed : head.source).read(file);
  const source: Source = { read, list: (folder) => committed.list(folder) };
  const load = (configFile: string, protocols = overrides.protocols && head.protocolsFolder): Snapshot =>
    loadLeniently(source, head, configFile, {
      ...overrides,
      protocols,
      paths: overrides.paths && pathsFrom(dirname(configFile), head),
    });
  const isSameTree = (tree: Tree): boolean => tree.protocols.some(({ name }) => findProtocol(head, name));

  const here = load(head.configFile);
  if (here.configJson && (here.protocols.length > 0 || here.config.sources)) return here;
  if (head.sources && head.protocols.every(({ inPlace }) => inPlace) && here.protocols.length === 0) return here;
  const args = ["diff-index", "--name-only", "-z", "--diff-filter=D", commit, "--"];
  const gone = git.list(args).map((file) => join(git.root, file));
  for (const file of gone.filter((one) => basename(one) === basename(head.configFile))) {
    const moved = load(file);
    if (isSameTree(moved)) return moved;
  }
  if (here.protocols.length > 0 && (head.protocols.length === 0 || here.protocolsFolder === head.protocolsFolder))
    return here;
  // Without a config, the tree is known by its protocols' names.
  const formerFolders = gone
    .map((file) => dirname(file))
    .filter(
      (folder) => versionOfFolder(basename(folder)) !== undefined && findProtocol(head, basename(dirname(folder))),
    )
    .map((folder) => dirname(dirname(folder)));
  for (const folder of new Set([head.protocolsFolder, ...formerFolders])) {
    const moved = load(head.configFile, folder);
    if (isSameTree(moved)) return moved;
  }
  return { ...here, protocols: [] };
}

/**
 * Loads a commit's tree. A damaged lock is ignored, and a damaged config is replaced by this branch's, or else by none.
 */
function loadLeniently(source: Source, head: Tree, configFile: string, overrides: Overrides): Snapshot {
  const lockFile = join(dirname(configFile), LOCK_NAME);
  const configs = [source.read(configFile), head.source.read(head.configFile), undefined];
  const attempts = configs.flatMap((config) => [source.read(lockFile), undefined].map((lock) => ({ config, lock })));
  let fault: UsageError | undefined;
  for (const { config, lock } of attempts) {
    const read: Source["read"] = (file) =>
      file === configFile ? config : file === lockFile ? lock : source.read(file);
    try {
      const tree = loadChanges({ read, list: (folder) => source.list(folder) }, head, configFile, overrides);
      return { ...tree, fault: fault?.message };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      fault ??= error;
    }
  }
  throw fault!;
}

/** Parses only what differs from `head`: the loader is shown the other versions as empty, and they are filled in. */
function loadChanges(source: Source, head: Tree, configFile: string, overrides: Overrides): Tree {
  const holdsSame = (folder: string, files: readonly string[]): boolean =>
    visibleEntries(source, folder).filter(isSchemaFile).length === files.length &&
    files.every(
      (file) => comparableText(source.read(join(folder, basename(file)))) === comparableText(head.source.read(file)),
    );

  const options = { cwd: dirname(configFile), configFile, overrides, display: head.display, withoutSources: true };
  // What a version takes from a referenced protocol is not known until that is loaded.
  const { configJson } = locateTree({ ...options, source });
  const referenced = new Set(head.protocols.flatMap(({ name }) => referencesIn(configJson, name)));
  const unchanged = new Map<string, Version>();
  const list: Source["list"] = (folder) => {
    const number = versionOfFolder(basename(folder));
    const atHead = number === undefined ? undefined : findVersion(head, basename(dirname(folder)), number);
    const isSame =
      atHead?.schema !== undefined &&
      !atHead.isSource &&
      !referenced.has(basename(dirname(folder))) &&
      atHead.sharedFiles.every((file) => dirname(file) === head.protocolsFolder) &&
      holdsSame(folder, [atHead.file!, ...atHead.otherFiles]) &&
      (atHead.sharedFiles.length === 0 || holdsSame(dirname(dirname(folder)), head.sharedFiles));
    if (isSame) unchanged.set(folder, atHead);
    return isSame ? [] : source.list(folder);
  };
  const tree = loadTree({ ...options, source: { list, read: (file) => source.read(file) } });

  const filled = (version: Version): Version => {
    const atHead = unchanged.get(version.folder);
    if (!atHead) return version;
    const here = (file: string): string => join(version.folder, basename(file));
    const sharedFiles = atHead.sharedFiles.map((file) => join(tree.protocolsFolder, basename(file)));
    return {
      ...version,
      schema: atHead.schema,
      file: here(atHead.file!),
      otherFiles: atHead.otherFiles.map(here),
      sharedFiles,
    };
  };
  const protocols = tree.protocols.map((protocol) => ({ ...protocol, versions: protocol.versions.map(filled) }));
  return { ...tree, source, protocols, findings: [] };
}
