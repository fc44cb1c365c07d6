import { dirname, join, resolve } from "node:path";
import { conversionOf } from "../../codec/options.js";
import type { Finding } from "../../compat/finding.js";
import type { Level } from "../../compat/level.js";
import { hasValue, scalarsInDefault } from "../../compat/rules/default-values.js";
import { partsOf } from "../../compat/rules/parts.js";
import { member, stringMember } from "../../schema/json.js";
import { inVersion, treeFinding } from "../check/tree-rules.js";
import { configFrom, DEFAULTS, findConfig, own, parseConfigJson } from "../config/config.js";
import { embeddedProtocol, ownSettings, settingsOf } from "../config/settings.js";
import { disk, isWithin, pathFrom, realPath, type Source } from "../files/disk.js";
import { LOCK_NAME, parseLock } from "../lock/lock.js";
import type { Protocol, Tree, Version } from "../model.js";
import { type Named, nameEntries, patternsAt, readSources, withSource } from "../sources/load.js";
import { type Pattern, patternAt } from "../sources/selection.js";
import { type Layout, scanLayout } from "./layout.js";
import { type LoadedProtocol, loadProtocols } from "./references.js";
import { VersionLoader } from "./version-loader.js";

/** Settings from the command line, which win over the config. */
export interface Overrides {
  readonly protocols?: string | undefined;
  readonly out?: string | undefined;
  readonly level?: Level | undefined;
  /** Files, folders or globs to take in place of the config's sources, and of a tree that lies elsewhere. */
  readonly paths?: readonly string[] | undefined;
}

/** Relative paths start at `cwd`. */
export interface LoadOptions {
  /** Default: the nearest avrolve.json at or above `cwd`. It need not exist. */
  readonly configFile?: string | undefined;
  readonly cwd: string;
  readonly overrides?: Overrides | undefined;
  /** Default: the disk. */
  readonly source?: Source | undefined;
  /** How findings and messages name a file. Default: by its path from `cwd`. */
  readonly display?: ((path: string) => string) | undefined;
  /** Reads the version folders alone. */
  readonly withoutSources?: boolean | undefined;
}

/** The options of a project whose config file has been chosen. */
export interface Project extends LoadOptions {
  readonly configFile: string;
}

type TreePaths = Omit<Tree, "config" | "lock" | "sharedFiles" | "sources" | "protocols" | "findings">;
type Configured = TreePaths & Pick<Tree, "config" | "lock">;

const NO_LAYOUT: Layout = { sharedFiles: [], protocols: [], findings: [] };

function protocolOf(project: Configured, name: string, folders?: LoadedProtocol, named?: Named): Protocol {
  const { config, lock, protocolsFolder } = project;
  const { versions: loaded = [], referencedFiles } = folders ?? {};
  const folder = join(protocolsFolder, name);
  const pin = loaded.length > 0 ? own(config.versionOverrides, name) : undefined;
  const current = pin ?? loaded.at(-1)?.version ?? 1;
  const versions = loaded.map((one): Version => {
    const locked = lock?.get(name)?.has(one.version) ?? false;
    return { ...one, locked, released: locked || one.version <= current };
  });
  const protocol = { name, folder, versions, current, pinned: pin !== undefined, referencedFiles };
  if (!named) return { ...protocol, ...settingsOf(project, protocol) };
  const { entry: source, subjects } = named;
  return {
    ...protocol,
    ...settingsOf(project, { name, source }),
    versions: withSource(folder, versions, source),
    source,
    subjects,
    inPlace: loaded.length === 0,
  };
}

/**
 * Refuses settings that need version numbers on a schema that is only edited in place. Its one number would mean a
 * different schema after each edit, and messages would be misread.
 */
function unnumberedFindings({ config, display }: Configured, protocol: Protocol): Finding[] {
  const { name, inPlace, versions } = protocol;
  const { magicByte, versionSubjects } = ownSettings(config, protocol);
  if (!inPlace || (magicByte === undefined && !versionSubjects)) return [];
  const finding = treeFinding("released-version-unlocked", {
    message: `${name} has ${magicByte === undefined ? "versionSubjects" : "a magicByte"}, which needs numbered versions, and is only edited in place.`,
    fix: `Let avrolve keep its versions: avrolve promote ${name}`,
    ...inVersion({ display }, versions[0]!),
    protocol: name,
  });
  return [{ ...finding, severity: "error" }];
}

function versionByteFindings({ name, versions, magicByte }: Protocol, display: Tree["display"]): Finding[] {
  if (magicByte === undefined) return [];
  return versions
    .filter(({ version }) => version < 1 || version > 255)
    .map(({ version, file, folder }) =>
      treeFinding("version-byte-range", {
        message: `${name} has a magicByte, so its versions run from 1 to 255; v${version} does not fit the version byte.`,
        fix: "Renumber the version, or remove magicByte from the config.",
        ...inVersion({ display }, { file, folder }),
        protocol: name,
        version,
      }),
    );
}

/**
 * Finds the paths of the config, the lock, the tree and the output. The config only has to be JSON here, since
 * validating it needs the tree's layout.
 */
export function locateTree(options: LoadOptions): TreePaths {
  const { cwd, overrides = {}, source = disk, display = (path: string) => pathFrom(cwd, path) } = options;
  const configFile = options.configFile === undefined ? findConfig(cwd, source) : resolve(cwd, options.configFile);
  const home = dirname(configFile);
  const configBytes = source.read(configFile);
  const configJson = configBytes && parseConfigJson(configBytes, display(configFile));
  const configured = (key: "protocols" | "out"): string =>
    resolve(home, ((configJson && stringMember(configJson, key)) ?? DEFAULTS[key]).replaceAll("\\", "/"));
  const ownFolder = configured("protocols");
  const protocolsFolder = overrides.protocols === undefined ? ownFolder : resolve(cwd, overrides.protocols);
  return {
    source,
    display,
    configFile,
    configJson,
    lockFile: join(home, LOCK_NAME),
    protocolsFolder,
    foreign: realPath(protocolsFolder) !== realPath(ownFolder) && source.list(ownFolder) !== undefined,
    outFolder: overrides.out === undefined ? configured("out") : resolve(cwd, overrides.out),
    level: overrides.level,
  };
}

/**
 * Scans the tree's folder. In a project with sources, that folder may hold the sources themselves, so it counts only if
 * the project keeps versions in it.
 */
function layoutOf(places: TreePaths, paths: readonly Pattern[] | undefined): Layout {
  const { source, display, protocolsFolder, configJson, lockFile } = places;
  const configured = patternsAt(places, "sources");
  if (!paths && configured.length === 0) return scanLayout(protocolsFolder, source, display);
  const isChecked = paths?.some(({ base, glob }) => !glob && isWithin(base, realPath(protocolsFolder))) ?? true;
  const holdsSources = configured.some(({ base }) => isWithin(realPath(protocolsFolder), base));
  // A config may be there for its waivers alone.
  const keepsVersions =
    !paths || source.read(lockFile) !== undefined || (configJson && member(configJson, "protocols")) !== undefined;
  if (!isChecked || holdsSources || !keepsVersions) return NO_LAYOUT;
  const layout = scanLayout(protocolsFolder, source, display);
  return layout.protocols.length > 0 ? layout : NO_LAYOUT;
}

/**
 * Throws a UsageError for a bad config or lock. What is wrong in the tree itself is among its findings, and a tree that
 * is missing has no protocols.
 */
export function loadTree(options: LoadOptions): Tree {
  const places = locateTree(options);
  const { source, display, configJson, lockFile, protocolsFolder, foreign } = places;
  const paths = options.overrides?.paths?.map((path) => patternAt(options.cwd, path));
  const layout = layoutOf(places, paths);
  const loader = new VersionLoader(layout.sharedFiles, source, display);
  const folders = loadProtocols(layout.protocols, loader, configJson);
  const isSkipped = options.withoutSources === true || foreign;
  const files = isSkipped
    ? undefined
    : readSources({ ...places, cwd: options.cwd }, paths, { folder: protocolsFolder, protocols: folders });
  const { messages, embedded } = nameEntries(files?.entries ?? [], folders);

  // The config may name what this run does not see.
  const isUnread = files ? files.findings.length > 0 : patternsAt(places, "sources").length > 0;
  const names = [...messages, ...embedded].flatMap(({ name, entry }) => [name, entry.shortName]);
  const known = { names, isPartial: isUnread || paths !== undefined };
  const config = configJson ? configFrom(configJson, layout.protocols, foreign, known) : {};
  const lockBytes = foreign || (paths && layout === NO_LAYOUT) ? undefined : source.read(lockFile);
  const project = { ...places, config, lock: lockBytes && parseLock(lockBytes, display(lockFile)) };

  const byName = new Map(messages.map((named) => [named.name, named]));
  const loaded = new Map(folders.map((one) => [one.name, one]));
  const protocols = [...new Set([...loaded.keys(), ...byName.keys()])]
    .sort()
    .map((name) => protocolOf(project, name, loaded.get(name), byName.get(name)));
  const byEntry = new Map(protocols.map((protocol) => [protocol.source, protocol]));
  const sources = files && {
    ...files,
    embedded: embedded.map(({ name, entry }) =>
      embeddedProtocol(
        project,
        name,
        entry,
        entry.users.flatMap((user) => byEntry.get(user) ?? []),
      ),
    ),
  };
  const settingFindings = protocols.flatMap((protocol) => [
    ...versionByteFindings(protocol, display),
    ...(paths ? [] : unnumberedFindings(project, protocol)),
    ...unsafeDefaults(protocol),
  ]);
  const findings = [...layout.findings, ...loader.findings, ...(files?.findings ?? []), ...settingFindings];
  return { ...project, sharedFiles: layout.sharedFiles, sources, protocols, findings };
}

/**
 * Reports defaults that are too large for `longs: "number"`. Only the current version and those above it matter, since
 * only they can be the type that code reads into.
 */
function unsafeDefaults({ name, versions, current, options }: Protocol): Finding[] {
  if (options.longs !== "number") return [];
  const findings = new Map<string, Finding>();
  for (const { version, schema } of versions) {
    for (const part of schema && version >= current ? partsOf(schema) : []) {
      if (part.kind !== "field" || findings.has(part.label)) continue;
      const isUnsafe = scalarsInDefault(part.field).some(
        (datum) => !conversionOf(datum.schema, options) && !hasValue(datum, options),
      );
      if (!isUnsafe) continue;
      const { location } = member(part.field.json, "default")!;
      const finding = treeFinding("default-too-large", {
        message: `The default of ${part.label} is too large for a number, so reading data that lacks the field throws.`,
        fix: `Keep it within ±${Number.MAX_SAFE_INTEGER}, or set longs to "bigint".`,
        ...location,
        file: location.file!,
        protocol: name,
        version,
      });
      findings.set(part.label, { ...finding, path: part.path });
    }
  }
  return [...findings.values()];
}
