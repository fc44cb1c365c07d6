// Works out which config and which trees the paths of `avrolve check PATH...` stand for.
import { dirname } from "node:path";
import { listOf } from "../../schema/versions.js";
import { findConfig } from "../config/config.js";
import { disk, isWithin, pathFrom } from "../files/disk.js";
import { treesAmong } from "../load/layout.js";
import { loadTree, type Project } from "../load/load.js";
import type { Tree } from "../model.js";
import { patternsAt } from "../sources/load.js";
import { patternAt, Selection } from "../sources/selection.js";
import { UsageError } from "../usage-error.js";

/** Adds paths to a project. If the working folder has no config, the one above the paths is used. */
export function withPaths(project: Project, paths: readonly string[]): Project {
  const { cwd, configFile, overrides } = project;
  const configOf = (path: string): string[] =>
    [findConfig(patternAt(cwd, path).base, disk)].filter((file) => disk.read(file));
  const [pathsConfig = configFile, otherConfig] = disk.read(configFile) ? [] : new Set(paths.flatMap(configOf));
  if (otherConfig !== undefined || (pathsConfig !== configFile && paths.some((path) => configOf(path).length === 0))) {
    throw new UsageError(
      `Only some of the paths belong to ${pathFrom(cwd, pathsConfig)}. Check each by itself, or name one config for all with --config.`,
    );
  }
  return { ...project, configFile: pathsConfig, overrides: { ...overrides, paths } };
}

/** Finds a config nearer than the project's that all these files belong to. It refuses to pass over one's settings. */
function configBelow({ cwd, configFile }: Project, files: readonly string[]): string | undefined {
  const isNearer = (file: string): boolean =>
    file !== configFile && (!disk.read(configFile) || isWithin(dirname(configFile), file));
  const nearest = new Set([...new Set(files.map(dirname))].map((folder) => findConfig(folder, disk)));
  const configs = [...nearest].filter((file) => disk.read(file) && isNearer(file));
  if (configs.length === 0 || nearest.size === 1) return configs[0];
  const names = listOf(configs.map((file) => pathFrom(cwd, file)));
  throw new UsageError(
    `The schemas do not all belong to one config: some are under ${names}. Check each config's folder by itself, or leave out the paths and pass the configs to --config.`,
  );
}

/**
 * File by file, a new version folder would pass for a new type. So each tree among the paths is checked as a tree too,
 * or instead where the paths hold nothing else.
 */
export function treesToCheck(project: Project, isConfigChosen: boolean): { project: Project; tree: Tree }[] {
  const tree = loadTree(project);
  const own = { project, tree };
  if (!tree.sources || tree.sources.isConfigured) return [own];
  const configured = new Selection(patternsAt(tree, "sources"), []);
  const paths = tree.sources.checked.map(({ path }) => path);
  const unlisted = paths.filter((path) => !configured.includes(path));
  const folders = treesAmong(unlisted);
  const loose = unlisted.filter((path) => !folders.some((folder) => isWithin(folder, path)));
  const configFile = isConfigChosen ? undefined : configBelow(project, loose);
  if (configFile !== undefined) return treesToCheck({ ...project, configFile }, true);
  const others = folders.map((protocols) => {
    const nearest = findConfig(protocols, disk);
    const other = {
      ...project,
      configFile: disk.read(nearest) ? nearest : project.configFile,
      overrides: { ...project.overrides, paths: undefined, protocols },
      withoutSources: true,
    };
    return { project: other, tree: loadTree(other) };
  });
  const inVersions = new Set(
    others.flatMap((other) => other.tree.protocols.flatMap(({ versions }) => versions.map(({ folder }) => folder))),
  );
  const isCovered =
    others.length > 0 &&
    tree.protocols.every(({ inPlace }) => inPlace) &&
    paths.every((path) => inVersions.has(dirname(path)));
  return isCovered ? others : [own, ...others];
}
