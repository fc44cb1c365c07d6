import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Node } from "jsonc-parser";
import type { Level } from "../../compat/level.js";
import { isWithin, pathFrom } from "../files/disk.js";
import { decodeText, encodeLike } from "../files/text.js";
import type { Transaction } from "../files/transaction.js";
import type { Tree } from "../model.js";
import { DEFAULTS, stringsAt } from "./config.js";
import { addMembers, commaAfter, endOf, nodeAt, removeMember, setMember } from "./json-edit.js";
import type { Config, ProtocolSettings, Waiver } from "./types.js";

type Places = Pick<Tree, "configFile" | "protocolsFolder" | "outFolder">;

/** Finds the package's JSON Schema from the config's folder. In a workspace, the package is installed further up. */
function jsonSchemaFrom(home: string): string {
  const file = "node_modules/avrolve/json-schemas/config.json";
  for (let folder = home; dirname(folder) !== folder; folder = dirname(folder)) {
    if (existsSync(join(folder, file))) return `${pathFrom(home, folder)}/${file}`;
  }
  return `./${file}`;
}

/** Prints a new config. The paths in `sources` are relative to the config's folder. */
export function newConfig(
  places: Places,
  compatibility: Level = DEFAULTS.compatibility,
  sources?: readonly string[],
): string {
  const home = dirname(places.configFile);
  const protocols = pathFrom(home, places.protocolsFolder);
  const $schema = jsonSchemaFrom(home);
  const out = pathFrom(home, places.outFolder);
  // The sources may lie where version folders would go.
  const isTaken = sources?.some((path) => isWithin(places.protocolsFolder, resolve(home, path)));
  const ownFolder = isTaken ? "schema-versions" : protocols === DEFAULTS.protocols ? undefined : protocols;
  const config: Config = sources
    ? { $schema, sources: [...sources], ...(ownFolder !== undefined && { protocols: ownFolder }), out, compatibility }
    : { $schema, protocols, out, compatibility, versionOverrides: {} };
  return `${JSON.stringify(config, null, 2)}\n`;
}

/** Edits the config's text, and keeps its encoding and line ends. */
function editConfig(
  transaction: Transaction,
  tree: Places & Pick<Tree, "display">,
  edit: (text: string) => string,
): void {
  const bytes = transaction.read(tree.configFile) ?? Buffer.from(newConfig(tree));
  transaction.write(tree.configFile, encodeLike(bytes, edit(decodeText(bytes, tree.display(tree.configFile)))));
}

/** Pins a protocol to a version, or removes the pin if the version is undefined. */
export function setPin(transaction: Transaction, tree: Tree, protocol: string, version: number | undefined): void {
  if (version === undefined && !transaction.read(tree.configFile)) return;
  const path = ["versionOverrides", protocol] as const;
  editConfig(transaction, tree, (text) =>
    version === undefined ? removeMember(text, path) : setMember(text, path, String(version)),
  );
}

/** Adds settings for protocols that have none yet. */
export function addSettings(
  transaction: Transaction,
  tree: Tree,
  settings: ReadonlyMap<string, ProtocolSettings>,
): void {
  const oneLine = (value: ProtocolSettings): string =>
    JSON.stringify(value, null, 1)
      .replace(/(?<=\[)\n *|\n *(?=\])/g, "")
      .replace(/\n */g, " ");
  const members = Array.from(settings, ([name, value]) => [name, oneLine(value)] as const);
  if (members.length > 0) editConfig(transaction, tree, (text) => addMembers(text, ["settings"], members));
}

const listText = (items: readonly string[]): string => `[${items.map((one) => JSON.stringify(one)).join(", ")}]`;

export function setReferences(transaction: Transaction, tree: Tree, protocol: string, names: readonly string[]): void {
  editConfig(transaction, tree, (text) => setMember(text, ["settings", protocol, "references"], listText(names)));
}

/** Adds paths to the config's sources, and says whether any of them was new. */
export function addSources(
  transaction: Transaction,
  places: Places & Pick<Tree, "display" | "configJson">,
  sources: readonly string[],
): boolean {
  const present = stringsAt(places.configJson, "sources").map(({ text }) => text);
  const all = [...new Set([...present, ...sources])];
  if (all.length === new Set(present).size) return false;
  editConfig(transaction, places, (text) => setMember(text, ["sources"], listText(all)));
  return true;
}

const listIn = (text: string): Node | undefined => nodeAt(text, ["waivers"]);

function withoutCommaAfter(text: string, node: Node): string {
  const at = commaAfter(text, node);
  return at === undefined ? text : text.slice(0, at) + text.slice(at + 1);
}

/** Removes one waiver, and leaves the others and their comments as they are. */
function withoutWaiver(text: string, index: number): string {
  const items = listIn(text)!.children!;
  if (items.length === 1) return removeMember(text, ["waivers"]);
  const item = items[index]!;
  const [before, after] = [text.slice(0, item.offset), withoutCommaAfter(text, item).slice(endOf(item))];
  const shorter = (/^[\r\n]/.test(after) ? before.trimEnd() : before) + after;
  return index === items.length - 1 ? withoutCommaAfter(shorter, items[index - 1]!) : shorter;
}

/** Adds waivers at the start of the list, each on its own line. */
function withWaivers(original: string, waivers: readonly Waiver[]): string {
  const text = listIn(original) ? original : setMember(original, ["waivers"], "[]");
  const { offset, children } = listIn(text)!;
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const lines = waivers.map(
    (waiver) => lineEnd + indent + indent + JSON.stringify(waiver, null, 1).replace(/\n */g, " "),
  );
  const ending = children!.length > 0 ? "," : lineEnd + indent;
  return text.slice(0, offset + 1) + lines.join(",") + ending + text.slice(offset + 1);
}

export function addWaivers(transaction: Transaction, tree: Tree, waivers: readonly Waiver[]): void {
  if (waivers.length > 0) editConfig(transaction, tree, (text) => withWaivers(text, waivers));
}

/** Removes the waivers at these indexes, which must be in ascending order. */
export function removeWaivers(transaction: Transaction, tree: Tree, indexes: readonly number[]): void {
  if (indexes.length > 0) editConfig(transaction, tree, (text) => indexes.reduceRight(withoutWaiver, text));
}
