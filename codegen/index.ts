import { dirname, join } from "node:path";
import { PairChecker } from "../src/compat/pair/checker.js";
import { buildOf, unreadBy } from "../src/compat/value-type.js";
import type { VersionedSchema } from "../src/schema/versions.js";
import { requireConverterModules } from "../src/tree/config/converter-imports.js";
import type { Protocol, Tree } from "../src/tree/model.js";
import { UsageError } from "../src/tree/usage-error.js";
import { converterLinker } from "./converters.js";
import { generateFiles, isGenerated } from "./files.js";
import type { ProtocolSource } from "./modules.js";

/** The files to write and to remove so that the output is up to date. Paths are absolute. */
export interface GenerationPlan {
  readonly write: Map<string, string>;
  readonly remove: string[];
}

export function withValueType(source: ProtocolSource): ProtocolSource {
  const { versions, current, options } = source;
  const checker = new PairChecker(options);
  const build = buildOf(current, versions, checker);
  const later = versions.filter(({ version }) => version > current.version);
  return { ...source, valueType: build.valueType, unread: unreadBy(build, later, checker) };
}

function sourceOf({ name, versions, current, magicByte, options }: Protocol): ProtocolSource {
  const released = versions
    .filter((version) => version.released)
    .map(({ version, schema }): VersionedSchema => {
      if (!schema) throw new Error(`${name} v${version} is invalid, so no code can be generated from it.`);
      return { version, schema };
    });
  const written = released.find(({ version }) => version === current)!;
  return withValueType({ name, versions: released, current: written, magicByte, options });
}

/** Reads a file without its byte order mark and with LF line ends, since git or an editor may have changed those. */
function textOf({ source }: Tree, file: string): string | undefined {
  const bytes = source.read(file);
  return bytes && new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}

/** ES modules need ".js", and TypeScript accepts it everywhere; but jest does not find it in a CommonJS package. */
function defaultImportExtension(tree: Tree): string {
  for (let folder = tree.outFolder; folder !== dirname(folder); folder = dirname(folder)) {
    const manifest = textOf(tree, join(folder, "package.json"));
    if (manifest !== undefined) return /"type"\s*:\s*"module"/.test(manifest) ? ".js" : "";
  }
  return ".js";
}

/** Generates code for the tree's released versions, which must be valid, and compares it with the output folder. */
export function planGeneration(tree: Tree): GenerationPlan {
  requireConverterModules(tree);
  const { outFolder, display } = tree;
  const importExtension = tree.config.importExtension ?? defaultImportExtension(tree);
  const linked = converterLinker(dirname(tree.configFile), outFolder, importExtension);
  const sources = tree.protocols.map((protocol) => sourceOf({ ...protocol, options: linked(protocol.options) }));
  const files = generateFiles(sources, importExtension, tree.config.runtime);

  const write = new Map<string, string>();
  const entries = tree.source.list(outFolder) ?? [];
  const folders = new Set(entries.filter(({ kind }) => kind === "folder").map(({ name }) => name));
  for (const [name, text] of files) {
    const file = join(outFolder, name);
    const present = textOf(tree, file);
    if (present === text) continue;
    if (folders.has(name) || (present?.trim() && !isGenerated(name, present))) {
      const advice = 'Move or delete it, or choose another folder with "out".';
      throw new UsageError(`${display(file)} is in the way, and avrolve did not write it. ${advice}`);
    }
    write.set(file, text);
  }

  const remove = entries
    .filter(({ name }) => name.endsWith(".ts") && !files.has(name))
    .filter(({ name }) => isGenerated(name, textOf(tree, join(outFolder, name)) ?? ""))
    .map(({ name }) => join(outFolder, name));
  return { write, remove };
}
