import { realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { checkedOptions } from "../codec/options.js";
import type { Finding } from "../compat/finding.js";
import type { Level } from "../compat/level.js";
import { stringMember } from "../schema/json.js";
import type { ValueOptions } from "../wire/codec.js";
import type { Config, SharedSettings } from "./config-type.js";
import { configFrom, DEFAULTS, findConfig, own, parseConfigJson } from "./config.js";
import { disk, ifPresent, pathFrom } from "./disk.js";
import { type ProtocolLayout, scanLayout } from "./layout.js";
import { LOCK_NAME, parseLock } from "./lock.js";
import type { Lock, Protocol, Tree } from "./model.js";
import type { Source } from "./source.js";
import { inVersion, treeFinding } from "./tree-rules.js";
import { unsafeDefaults } from "./unsafe-defaults.js";
import { VersionLoader } from "./version-loader.js";

/** The command line's, which win over the config. */
export interface Overrides {
  readonly protocols?: string | undefined;
  readonly out?: string | undefined;
  readonly level?: Level | undefined;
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
}

const VALUE_OPTIONS: Readonly<Record<keyof ValueOptions, true>> = {
  values: true,
  longs: true,
  maps: true,
  logicalTypes: true,
  copyBytes: true,
  maxDepth: true,
  maxZeroWidthItems: true,
};

function valueOptionsOf(settings: SharedSettings): ValueOptions {
  return checkedOptions(
    Object.fromEntries(Object.entries(settings).filter(([key]) => Object.hasOwn(VALUE_OPTIONS, key))),
  );
}

function loadProtocol(layout: ProtocolLayout, loader: VersionLoader, config: Config, lock: Lock | undefined): Protocol {
  const { name, folder } = layout;
  const settings = own(config.settings, name) ?? {};
  const pin = own(config.versionOverrides, name);
  const current = pin ?? layout.versions.at(-1)!.version;
  const versions = layout.versions.map((one) => {
    const locked = lock?.get(name)?.has(one.version) ?? false;
    return { ...loader.load(name, one), locked, released: locked || one.version <= current };
  });
  return {
    name,
    folder,
    versions,
    current,
    pinned: pin !== undefined,
    level: settings.compatibility ?? config.compatibility ?? DEFAULTS.compatibility,
    magicByte: settings.magicByte,
    options: valueOptionsOf({ ...config, ...settings }),
    rules: { ...config.rules, ...settings.rules },
  };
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

function isSameFolder(a: string, b: string): boolean {
  const real = (path: string): string => ifPresent(() => realpathSync.native(path)) ?? path;
  return a === b || real(a) === real(b);
}

type Places = Omit<Tree, "config" | "lock" | "sharedFiles" | "protocols" | "findings">;

/** Where everything is. It asks of the config only that it is JSON, since checking the config takes the layout. */
export function locateTree(options: LoadOptions): Places {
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
    foreign: !isSameFolder(protocolsFolder, ownFolder) && source.list(ownFolder) !== undefined,
    outFolder: overrides.out === undefined ? configured("out") : resolve(cwd, overrides.out),
  };
}

/**
 * Throws a UsageError for a bad config or lock. What is wrong in the tree itself is among its findings, and a tree that
 * is missing has no protocols.
 */
export function loadTree(options: LoadOptions): Tree {
  const places = locateTree(options);
  const { source, display, configJson, lockFile, protocolsFolder, foreign } = places;
  const layout = scanLayout(protocolsFolder, source, display);
  const config = configJson ? configFrom(configJson, layout.protocols, foreign) : {};
  const lockBytes = foreign ? undefined : source.read(lockFile);
  const lock = lockBytes && parseLock(lockBytes, display(lockFile));

  const loader = new VersionLoader(layout.sharedFiles, source, display);
  const protocols = layout.protocols
    .map((one) => loadProtocol(one, loader, config, lock))
    .map((protocol) => ({ ...protocol, level: options.overrides?.level ?? protocol.level }));
  const misfits = protocols.flatMap((protocol) => [
    ...versionByteFindings(protocol, display),
    ...unsafeDefaults(protocol),
  ]);
  const findings = [...layout.findings, ...loader.findings, ...misfits];
  return { ...places, config, lock, sharedFiles: layout.sharedFiles, protocols, findings };
}
