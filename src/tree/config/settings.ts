// Works out one protocol's settings from the config.
import { join } from "node:path";
import { UNCHANGED } from "../../codec/converters.js";
import { checkedOptions } from "../../codec/options.js";
import { type Level, LEVELS } from "../../compat/level.js";
import type { ValueOptions, ValueSettings } from "../../wire/codec.js";
import type { Converter } from "../../wire/converters.js";
import type { Protocol, Tree } from "../model.js";
import type { Entry } from "../sources/entries.js";
import { withSource } from "../sources/load.js";
import { DEFAULTS, own } from "./config.js";
import type { Config, ConverterImport, ProtocolSettings, SharedSettings } from "./types.js";

type Settings = Pick<Protocol, "level" | "magicByte" | "options" | "rules">;
type Project = Pick<Tree, "config" | "protocolsFolder" | "level">;

const VALUE_OPTIONS: Readonly<Record<keyof ValueSettings, true>> = {
  values: true,
  longs: true,
  maps: true,
  logicalTypes: true,
  connectTypes: true,
  copyBytes: true,
  maxDepth: true,
  maxDecodedBytes: true,
  maxZeroWidthItems: true,
};

/**
 * Commands run none of the user's code, so here a converter only says where to import it from, and changes no value.
 */
export type ImportedConverter = Converter & ConverterImport;

function valueOptionsOf(config: SharedSettings, settings: SharedSettings): ValueOptions {
  const given = Object.entries({ ...config, ...settings }).filter(([key]) => Object.hasOwn(VALUE_OPTIONS, key));
  const converters = Object.entries({ ...config.converters, ...settings.converters }).map(
    ([name, place]): [string, ImportedConverter] => [name, { ...UNCHANGED, ...place }],
  );
  return checkedOptions({
    ...Object.fromEntries(given),
    ...(converters.length > 0 && { converters: Object.fromEntries(converters) }),
  });
}

/**
 * A source's settings may also stand under its short name, so that they still apply once another type has the same
 * short name.
 */
export function ownSettings(config: Config, { name, source }: Pick<Protocol, "name" | "source">): ProtocolSettings {
  return own(config.settings, name) ?? (source && own(config.settings, source.shortName)) ?? {};
}

export function settingsOf({ config, level }: Project, protocol: Pick<Protocol, "name" | "source">): Settings {
  const settings = ownSettings(config, protocol);
  return {
    level: level ?? settings.compatibility ?? config.compatibility ?? DEFAULTS.compatibility,
    magicByte: settings.magicByte,
    options: valueOptionsOf(config, settings),
    rules: { ...config.rules, ...settings.rules },
  };
}

/** Finds the level that makes only the comparisons which all of these levels make. */
function weakest(levels: readonly Level[]): Level {
  const least = (direction: "backward" | "forward"): number =>
    levels.reduce((reach, level) => Math.min(reach, LEVELS[level][direction]), Infinity);
  const [backward, forward] = [least("backward"), least("forward")];
  return (Object.keys(LEVELS) as Level[]).find(
    (level) => LEVELS[level].backward === backward && LEVELS[level].forward === forward,
  )!;
}

/**
 * Makes a protocol of a type that is checked but gets no code. Unless it has its own settings, it is checked no more
 * strictly than the protocols that use it.
 */
export function embeddedProtocol(project: Project, name: string, source: Entry, users: readonly Protocol[]): Protocol {
  const settings = settingsOf(project, { name, source });
  const { compatibility, rules } = ownSettings(project.config, { name, source });
  const folder = join(project.protocolsFolder, name);
  const [user] = users;
  return {
    name,
    folder,
    versions: withSource(folder, [], source),
    current: 1,
    pinned: false,
    level: user && !compatibility ? weakest(users.map(({ level }) => level)) : settings.level,
    magicByte: undefined,
    options: (user ?? settings).options,
    rules: { ...(user ?? settings).rules, ...rules },
    source,
    inPlace: true,
  };
}
