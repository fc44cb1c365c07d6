// Finds mistakes in the config's converters, which would otherwise show only when the generated code is compiled, or
// never.
import { basename, dirname, join, resolve, win32 } from "node:path";
import { UNCHANGED } from "../../codec/converters.js";
import { converterNameOf } from "../../codec/options.js";
import { stringMember } from "../../schema/json.js";
import { LOGICAL_TYPE_NAMES } from "../../schema/logical-type.js";
import { holdersOf, type Schema } from "../../schema/model.js";
import { closest, didYouMean } from "../../schema/suggest.js";
import type { Protocol, Tree } from "../model.js";
import { UsageError } from "../usage-error.js";
import { ownSettings } from "./settings.js";

const EXTENSION = /(\.d)?\.[cm]?[jt]sx?$/;

/** The names of the modules in the same folder as `path`. */
function modulesBeside({ source }: Tree, path: string): string[] {
  const entries = source.list(dirname(path)) ?? [];
  return entries.filter(({ name, kind }) => kind === "file" && EXTENSION.test(name)).map(({ name }) => name);
}

/** An import may name a module by its output's extension or by none, and a folder by its index or its package.json. */
function isModule(tree: Tree, path: string): boolean {
  const stemOf = (name: string): string => basename(name).replace(EXTENSION, "");
  const exists = (file: string): boolean => modulesBeside(tree, file).map(stemOf).includes(stemOf(file));
  return exists(path) || exists(join(path, "index")) || tree.source.read(join(path, "package.json")) !== undefined;
}

function problemOf(tree: Tree, from: string): string | undefined {
  // Windows takes the absolute paths of POSIX for absolute too.
  if (win32.isAbsolute(from))
    return "an absolute path, which other machines lack. Write a path from the config that starts with a dot.";
  const path = resolve(dirname(tree.configFile), from.replaceAll("\\", "/"));
  if (!from.startsWith(".")) {
    // A package may well have the name of one of the project's files or folders.
    const isPath = /[\\/]|\.[cm]?tsx?$/.test(from) && isModule(tree, path);
    return isPath
      ? `which would be imported as a package. Write ${JSON.stringify(`./${from}`)} for the file.`
      : undefined;
  }
  if (isModule(tree, path)) return undefined;
  const meant = closest(basename(path), modulesBeside(tree, path));
  const advice = meant && `Did you mean ${JSON.stringify(from.replace(/[^\\/]*$/, () => meant))}?`;
  return `but there is no such file. ${advice ?? "The path starts at the config's folder."}`;
}

/** Throws where generated code could not import a converter. */
export function requireConverterModules(tree: Tree): void {
  for (const { converters = {} } of [tree.config, ...Object.values(tree.config.settings ?? {})]) {
    for (const [name, { from }] of Object.entries(converters)) {
      const problem = problemOf(tree, from);
      if (problem === undefined) continue;
      const subject = `The converter for ${JSON.stringify(name)} is from ${JSON.stringify(from)}`;
      throw new UsageError(`${tree.display(tree.configFile)}: ${subject}, ${problem}`);
    }
  }
}

function unusedAmong(names: readonly string[], protocols: readonly Protocol[], scope: string): string[] {
  if (names.length === 0) return [];
  const roots = protocols.flatMap(({ versions }) => versions.flatMap(({ schema }) => schema ?? []));
  const types = roots.flatMap((root) => [...holdersOf(root, () => true)]);
  const declaredBy = ({ json }: Schema): string[] =>
    ["connect.name", "logicalType"].flatMap((key) => stringMember(json, key) ?? []);
  const known = new Set([...types.flatMap(declaredBy), ...LOGICAL_TYPE_NAMES]);
  return names.flatMap((name) => {
    const options = { converters: { [name]: UNCHANGED } };
    if (types.some((type) => converterNameOf(type, options) !== undefined)) return [];
    const advice = known.has(name) ? undefined : didYouMean(name, known);
    return `The converter for ${JSON.stringify(name)} applies to no type${scope}. ${advice ?? "Its name must be a type's connect.name, or its valid logicalType."}`;
  });
}

/** Gives a warning for each converter that applies to no type of any version. */
export function unusedConverters({ config, protocols }: Tree): string[] {
  return [
    ...unusedAmong(Object.keys(config.converters ?? {}), protocols, ""),
    ...protocols.flatMap((protocol) =>
      unusedAmong(Object.keys(ownSettings(config, protocol).converters ?? {}), [protocol], ` of ${protocol.name}`),
    ),
  ];
}
