import { dirname, resolve } from "node:path";
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import type { Level } from "../../compat/level.js";
import { isWithin, pathFrom } from "../files/disk.js";
import { decodeText, encodeLike } from "../files/text.js";
import type { Transaction } from "../files/transaction.js";
import type { Tree } from "../model.js";
import { DEFAULTS, stringsAt } from "./config.js";
import { addMembers, endOf, removeMember, setMember } from "./json-edit.js";
import type { Config, ProtocolSettings, Waiver } from "./types.js";

type Places = Pick<Tree, "configFile" | "protocolsFolder" | "outFolder">;

/** `sources` start at the config's folder. */
export function newConfig(
  places: Places,
  compatibility: Level = DEFAULTS.compatibility,
  sources?: readonly string[],
): string {
  const home = dirname(places.configFile);
  const protocols = pathFrom(home, places.protocolsFolder);
  const $schema = "./node_modules/avrolve/json-schemas/config.json";
  const out = pathFrom(home, places.outFolder);
  // The sources may lie where version folders would go.
  const isTaken = sources?.some((path) => isWithin(places.protocolsFolder, resolve(home, path)));
  const ownFolder = isTaken ? "schema-versions" : protocols === DEFAULTS.protocols ? undefined : protocols;
  const config: Config = sources
    ? { $schema, sources: [...sources], ...(ownFolder !== undefined && { protocols: ownFolder }), out, compatibility }
    : { $schema, protocols, out, compatibility, versionOverrides: {} };
  return `${JSON.stringify(config, null, 2)}\n`;
}

/** All else in the file stays as it is, encoding and line ends too. */
export function editConfig(
  transaction: Transaction,
  tree: Places & Pick<Tree, "display">,
  edit: (text: string) => string,
): void {
  const bytes = transaction.read(tree.configFile) ?? Buffer.from(newConfig(tree));
  transaction.write(tree.configFile, encodeLike(bytes, edit(decodeText(bytes, tree.display(tree.configFile)))));
}

/** Undefined drops the pin. */
export function setPin(transaction: Transaction, tree: Tree, protocol: string, version: number | undefined): void {
  if (version === undefined && !transaction.read(tree.configFile)) return;
  const path = ["versionOverrides", protocol] as const;
  editConfig(transaction, tree, (text) =>
    version === undefined ? removeMember(text, path) : setMember(text, path, String(version)),
  );
}

/** For protocols that have no settings yet. */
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

/** Says whether any of them is new. */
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

// Adds waivers to the config and removes them, and leaves the rest of its text as it is.

function listIn(text: string): Node | undefined {
  return findNodeAtLocation(parseTree(text, [], { allowTrailingComma: true })!, ["waivers"]);
}

function withoutCommaAfter(text: string, node: Node): string {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const at = scanner.getTokenOffset();
  return text[at] === "," ? text.slice(0, at) + text.slice(at + 1) : text;
}

/** The other waivers and their comments stay as they are. */
function withoutWaiver(text: string, index: number): string {
  const items = listIn(text)!.children!;
  if (items.length === 1) return removeMember(text, ["waivers"]);
  const item = items[index]!;
  const [before, after] = [text.slice(0, item.offset), withoutCommaAfter(text, item).slice(endOf(item))];
  const shorter = (/^[\r\n]/.test(after) ? before.trimEnd() : before) + after;
  return index === items.length - 1 ? withoutCommaAfter(shorter, items[index - 1]!) : shorter;
}

/** Each gets a line, ahead of those that are there. */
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

/** `indexes` are in order. */
export function removeWaivers(transaction: Transaction, tree: Tree, indexes: readonly number[]): void {
  if (indexes.length > 0) editConfig(transaction, tree, (text) => indexes.reduceRight(withoutWaiver, text));
}
