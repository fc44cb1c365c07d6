import { dirname, join } from "node:path";
import {
  excerpt,
  itemsOf,
  type Json,
  type JsonMember,
  type JsonScalar,
  member,
  membersOf,
  plainValue,
  stringMember,
} from "../../schema/json.js";
import { closest, didYouMean, suggestOrList } from "../../schema/suggest.js";
import { ruleNamed, RULES } from "../check/rules.js";
import type { Source } from "../files/disk.js";
import { describeVersions, type ProtocolLayout } from "../load/layout.js";
import { validateConfig } from "../validators.js";
import { type Problem, readVersionedJson, refusal, shapeProblems } from "./problems.js";
import { type Config, CONFIG_NAME, type ProtocolSettings, type SharedSettings } from "./types.js";

export const DEFAULTS = { protocols: "protocols", out: "src/generated", compatibility: "FULL_TRANSITIVE" } as const;

/** The names of the sources' types, which a config may use beside those of the tree's protocols. */
interface SourceNames {
  readonly names: readonly string[];
  /** Whether the config may name further types, which were not read. */
  readonly isPartial: boolean;
}

/** Finds the nearest config at or above `cwd`. If there is none, gives the path where one would be written. */
export function findConfig(cwd: string, source: Source): string {
  for (let folder = cwd; ; folder = dirname(folder)) {
    if (source.read(join(folder, CONFIG_NAME))) return join(folder, CONFIG_NAME);
    if (folder === dirname(folder)) return join(cwd, CONFIG_NAME);
  }
}

export function parseConfigJson(bytes: Uint8Array, file: string): Json {
  return readVersionedJson(bytes, file, { versionKey: "configVersion", newest: 1 });
}

/** Looks up an own property only, since a protocol may be named `constructor`. */
export function own<T>(table: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

/**
 * Reads a list of strings from a config that is not validated yet. Other items are skipped here, and reported later.
 */
export function stringsAt(config: Json | undefined, key: string): JsonScalar[] {
  return itemsOf(config && member(config, key)).flatMap((item) => (item.kind === "string" ? item : []));
}

function repeatedKeys(json: Json): Problem[] {
  const here = membersOf(json).flatMap(({ key, location, overrides }) => {
    if (!overrides) return [];
    const message = `${JSON.stringify(key)} is also set on line ${overrides.location.line}.`;
    return [{ location, message, fix: "Keep one of the two." }];
  });
  return [...here, ...[...membersOf(json).map(({ value }) => value), ...itemsOf(json)].flatMap(repeatedKeys)];
}

function ruleProblems(id: string, { location }: Pick<Json, "location">, lowers: boolean): Problem[] {
  const rule = ruleNamed(id);
  if (!rule) {
    const fix = didYouMean(id, Object.keys(RULES)) ?? "Every finding names its rule.";
    return [{ location, message: `There is no rule ${JSON.stringify(id)}.`, fix }];
  }
  return rule.fixed && lowers ? [{ location, message: `${id} is always an error.`, fix: "Remove this entry." }] : [];
}

function ruleReferences(json: Json): Problem[] {
  const scopes = [json, ...membersOf(member(json, "settings")).map(({ value }) => value)];
  const severities = scopes.flatMap((scope) => membersOf(member(scope, "rules")));
  const waived = itemsOf(member(json, "waivers")).map((waiver) => member(waiver, "rule"));
  return [
    ...severities.flatMap((entry) => ruleProblems(entry.key, entry, plainValue(entry.value) !== "error")),
    ...waived.flatMap((rule) => (rule?.kind === "string" ? ruleProblems(rule.text, rule, true) : [])),
  ];
}

export function isRetired({ retired }: Config, protocol: string): boolean {
  return own(retired, protocol) !== undefined;
}

function retirementProblems(json: Json, protocols: readonly ProtocolLayout[]): Problem[] {
  return membersOf(member(json, "retired")).flatMap(({ key, value, location }) => {
    // Otherwise the entry would let single versions go, and a new protocol could take a name that old data has.
    if (protocols.some(({ name }) => name === key)) {
      const message = `${key} is retired, so the tree cannot hold it.`;
      return { location, message, fix: "Delete its folder, or remove this entry." };
    }
    if (value.kind !== "string" || value.text.trim() !== "") return [];
    return { location, message: `${key} is retired without a reason.`, fix: "Say why nothing reads it any more." };
  });
}

function protocolReferences(json: Json, protocols: readonly ProtocolLayout[], sources: SourceNames): Problem[] {
  const names = new Set([...protocols.map(({ name }) => name), ...sources.names]);
  if (names.size === 0 || sources.isPartial) return [];
  const retired = new Set(membersOf(member(json, "retired")).map(({ key }) => key));
  const waived = itemsOf(member(json, "waivers")).flatMap((waiver) => {
    const name = member(waiver, "protocol");
    return name?.kind === "string" ? [{ key: name.text, location: name.location }] : [];
  });
  const settings = membersOf(member(json, "settings"));
  const referenced = settings
    .flatMap(({ value }) => stringsAt(value, "references"))
    .map(({ text, location }) => ({ key: text, location }));
  return [...membersOf(member(json, "versionOverrides")), ...settings, ...referenced, ...waived]
    .filter(({ key }) => !names.has(key))
    .map(({ key, location }) => ({
      location,
      message: `There is no protocol ${JSON.stringify(key)}.`,
      fix: retired.has(key) ? "It is retired: remove this entry." : suggestOrList(key, [...names]),
    }));
}

/** Only a protocol with version folders can be pinned, and its waivers must name a version. */
function versionProblems(
  json: Json,
  protocols: readonly ProtocolLayout[],
  { names, isPartial }: SourceNames,
): Problem[] {
  const numbered = new Set(protocols.map(({ name }) => name));
  const pins = membersOf(member(json, "versionOverrides"))
    .filter(({ key }) => !isPartial && !numbered.has(key) && names.includes(key))
    .map(({ key, location }) => ({
      location,
      message: `${key} is only edited in place, so it has no version to pin.`,
      fix: `Remove the pin, and let avrolve keep its versions: avrolve promote ${key}`,
    }));
  const waivers = itemsOf(member(json, "waivers"))
    .map((waiver, index) => ({ waiver, index }))
    .filter(({ waiver }) => numbered.has(stringMember(waiver, "protocol") ?? "") && !member(waiver, "version"))
    .map(({ waiver, index }) => ({
      location: waiver.location,
      message: `waivers.${index} lacks "version", which it needs once its protocol has version folders.`,
      fix: "If its change is already merged, remove it. Otherwise add the version that it is for.",
    }));
  return [...pins, ...waivers];
}

function pinProblems(json: Json, { name, versions }: ProtocolLayout): Problem[] {
  const pins = member(json, "versionOverrides");
  const pin = pins && member(pins, name);
  if (pin?.kind !== "number") return [];
  const pinned = Number(pin.text);
  if (!Number.isSafeInteger(pinned) || versions.some(({ version }) => version === pinned)) return [];
  const fix = `Pin one of ${describeVersions(versions.map(({ version }) => version))}, or remove the pin.`;
  return [{ location: pin.location, message: `${name} has no version ${pin.text}.`, fix }];
}

/** The URL is checked here and not by the JSON Schema, whose message would repeat any secret in it. */
function registryProblems(json: Json): Problem[] {
  const url = member(json, "registry");
  if (url?.kind !== "string" || /^https?:\/\/[^\s@?#]+$/i.test(url.text)) return [];
  const message = "registry must be an http:// or https:// URL without credentials or a query.";
  return [{ location: url.location, message, fix: "Credentials come from the environment." }];
}

const PER_PROTOCOL: Readonly<Record<Exclude<keyof ProtocolSettings, keyof SharedSettings>, true>> = {
  magicByte: true,
  subjects: true,
  references: true,
  versionSubjects: true,
};

/** Advises on a top-level key that belongs under `settings`: a protocol's setting, or a protocol's name. */
function adviceOnPlace({ key, value }: JsonMember, protocols: readonly ProtocolLayout[]): string | undefined {
  const under = (name: string, settings: string): string => `"settings": { ${JSON.stringify(name)}: ${settings} }`;
  const setting = closest(key, Object.keys(PER_PROTOCOL));
  if (setting !== undefined) {
    const name = protocols.length === 1 ? protocols[0]!.name : "<Protocol>";
    const example = under(name, `{ "${setting}": ${value.kind === "object" ? "..." : excerpt(value)} }`);
    return `It is set for one protocol, so it belongs under settings.${name}: ${example}.`;
  }
  if (value.kind !== "object" || !protocols.some(({ name }) => name === key)) return undefined;
  return `A protocol's settings belong under settings.${key}: ${under(key, "{ ... }")}.`;
}

function keyProblems(json: Json, protocols: readonly ProtocolLayout[]): Problem[] {
  return shapeProblems(json, validateConfig).map((problem) => {
    const unknown = membersOf(json).find(({ location }) => location === problem.location);
    return { ...problem, fix: (unknown && adviceOnPlace(unknown, protocols)) ?? problem.fix };
  });
}

/**
 * Validates the config, and throws a UsageError with all its problems at once. A foreign tree need not have the
 * protocols that the config names.
 */
export function configFrom(
  json: Json,
  protocols: readonly ProtocolLayout[],
  foreign: boolean,
  sources: SourceNames = { names: [], isPartial: false },
): Config {
  const problems = [
    ...keyProblems(json, protocols),
    ...repeatedKeys(json),
    ...ruleReferences(json),
    ...registryProblems(json),
    ...(foreign ? [] : protocolReferences(json, protocols, sources)),
    ...retirementProblems(json, foreign ? [] : protocols),
    ...versionProblems(json, protocols, sources),
    ...protocols.flatMap((protocol) => pinProblems(json, protocol)),
  ];
  if (problems.length > 0) throw refusal(problems);
  return plainValue(json) as Config;
}
