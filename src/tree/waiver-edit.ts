// Adds waivers to the config and removes them, and leaves the rest of its text as it is.
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { editConfig } from "./config-edit.js";
import type { Waiver } from "./config-type.js";
import { endOf, removeMember, setMember } from "./json-edit.js";
import type { Tree } from "./model.js";
import type { Transaction } from "./transaction.js";

function listIn(text: string): Node | undefined {
  const spaced = text.replace(/^\ufeff+/, (marks) => " ".repeat(marks.length));
  return findNodeAtLocation(parseTree(spaced, [], { allowTrailingComma: true })!, ["waivers"]);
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
