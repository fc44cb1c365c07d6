// Prints the imports and calls of the converters that the config names.
import { resolve } from "node:path";
import { converterNameOf } from "../src/codec/options.js";
import { block, keyOf, quote, STRING_LITERAL } from "../src/codec/print/code.js";
import { groupBy } from "../src/schema/groups.js";
import { holdersOf, type Schema } from "../src/schema/model.js";
import type { ImportedConverter } from "../src/tree/config/settings.js";
import { pathFrom } from "../src/tree/files/disk.js";
import type { ValueOptions } from "../src/wire/codec.js";
import type { Route } from "../src/wire/converters.js";
import type { Imports } from "./imports.js";

/** A converter whose `from` is the specifier that generated modules import. */
interface LinkedConverter extends ImportedConverter {
  /** The converter's name in every generated module. It starts with `$`, as no other name there does. */
  readonly alias: string;
}

/**
 * Turns a path relative to the config into an import from the output folder. A TypeScript file gets its output's name.
 */
function specifierOf(from: string, configFolder: string, outFolder: string, importExtension: string): string {
  if (!from.startsWith(".")) return from;
  const path = pathFrom(outFolder, resolve(configFolder, from.replaceAll("\\", "/")));
  const [, stem, format = "", language] = /^(.*?)(?:\.([cm]?)([jt])s)?$/s.exec(path)!;
  const isAsWritten = importExtension === ".ts" && language !== undefined;
  const extension = isAsWritten ? `.${format}${language}s` : format ? `.${format}js` : importExtension;
  return `${stem!.startsWith("../") ? "" : "./"}${stem!}${extension}`;
}

/**
 * Returns a function that gives the converters in a protocol's options their specifiers and aliases. An export has one
 * alias throughout the tree.
 */
export function converterLinker(
  configFolder: string,
  outFolder: string,
  importExtension: string,
): (options: ValueOptions) => ValueOptions {
  const modules = new Map<string, string[]>();
  const link = (converter: ImportedConverter): LinkedConverter => {
    const from = specifierOf(converter.from, configFolder, outFolder, importExtension);
    const specifiers = modules.get(converter.import) ?? [];
    if (!specifiers.includes(from)) modules.set(converter.import, [...specifiers, from]);
    const number = modules.get(converter.import)!.indexOf(from);
    return { ...converter, from, alias: `$${number === 0 ? "" : number + 1}${converter.import}` };
  };
  return (options) => {
    if (!options.converters) return options;
    const entries = Object.entries(options.converters)
      // The config's order must not decide that of the imports, or their aliases.
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .map(([name, one]) => [name, link(one as ImportedConverter)] as const);
    return { ...options, converters: Object.fromEntries(entries) };
  };
}

export function aliasOf(name: string, { converters }: ValueOptions): string {
  return (converters![name] as LinkedConverter).alias;
}

export function importConverters(imports: Imports, { converters = {} }: ValueOptions, isType: boolean): void {
  for (const converter of Object.values(converters) as LinkedConverter[]) {
    imports.add(converter.from, { name: converter.import, alias: converter.alias, isType });
  }
}

/**
 * Prints the options, with the converters that `root` uses. `typeOf` prints a type's unconverted values, so that the
 * compiler can check that each converter takes and returns those.
 */
export function optionsLiteral(root: Schema, options: ValueOptions, typeOf?: (schema: Schema) => string): string {
  const { converters, ...plain } = options;
  const nameOf = (schema: Schema): string | undefined => converterNameOf(schema, options);
  const hasConverter = (schema: Schema): boolean => nameOf(schema) !== undefined;
  const types = converters ? [...holdersOf(root, hasConverter)].filter(hasConverter) : [];
  if (types.length === 0) return JSON.stringify(plain);
  const entries = Array.from(
    groupBy(types, (type) => nameOf(type)!),
    ([name, users]) => {
      const taken = typeOf ? `<${[...new Set(users.map(typeOf))].join(" | ")}>` : "";
      return `${keyOf(name)}: /* @__PURE__ */ $.checkedConverter${taken}(${quote(name)}, ${aliasOf(name, options)}),`;
    },
  );
  const others = Object.entries(plain).map(([name, value]) => `${name}: ${JSON.stringify(value)},`);
  return block(others, `converters: ${block(entries)},`);
}

export function routesLiteral(routes: readonly Route[]): string {
  const literal = (route: Route): string =>
    JSON.stringify(route).replace(STRING_LITERAL, (text) => quote(JSON.parse(text) as string));
  return `[\n${routes.map((route) => `  ${literal(route)},\n`).join("")}]`;
}
