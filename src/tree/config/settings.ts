// What the config sets for one protocol.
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

/** Commands run none of the project's code. To them a converter says only where it is, and changes no value. */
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

/** A source's short name stands for it too, so that its settings outlive the arrival of a namesake. */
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

/** The level that compares only what all of these do. */
function weakest(levels: readonly Level[]): Level {
  const least = (direction: "backward" | "forward"): number =>
    levels.reduce((reach, level) => Math.min(reach, LEVELS[level][direction]), Infinity);
  const [backward, forward] = [least("backward"), least("forward")];
  return (Object.keys(LEVELS) as Level[]).find(
    (level) => LEVELS[level].backward === backward && LEVELS[level].forward === forward,
  )!;
}

/** A type that is checked and gets no code. Unless it has settings, it asks no more than the protocols that use it. */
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
