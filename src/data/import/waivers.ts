// An imported schema is in use already, so its invalid names and defaults are no new errors. A waiver records that.
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { dirname } from "node:path";
import { TOLERATED_RULES } from "../../compat/rules.js";
import { checkTree } from "../../tree/check.js";
import { editConfig } from "../../tree/config-edit.js";
import type { Waiver } from "../../tree/config-type.js";
import { pathFrom } from "../../tree/disk.js";
import { endOf, removeMember, setMember } from "../../tree/json-edit.js";
import { protocolNamed } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { identityOf } from "../../tree/policy.js";
import type { Transaction } from "../../tree/transaction.js";

/** How the reason starts, by which an import knows its own waivers. */
const REASON = "Imported as it is from ";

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

/**
 * Waives what the imported version is the first to have, and removes the waivers of an earlier import of it that match
 * nothing now. `tree` has the version in it, and `source` is the imported file. Returns the waivers that it adds.
 */
export function waiveFlaws(
  transaction: Transaction,
  tree: Tree,
  { protocol, version }: Pick<Waiver, "protocol" | "version">,
  source: string,
): Waiver[] {
  const isInScope = (one: Partial<Waiver>): boolean =>
    one.protocol === protocol && one.version === version && TOLERATED_RULES.includes(one.rule!);
  const flaws = checkTree({ ...tree, protocols: [protocolNamed(tree, protocol)] }).filter(isInScope);
  const reason = `${REASON}${pathFrom(dirname(tree.configFile), source)}.`;
  const errors = flaws.filter(({ severity }) => severity === "error");
  const waivers = errors.map(({ rule, path }): Waiver => ({ protocol, version, rule, path, reason }));
  const added = [...new Map(waivers.map((waiver) => [identityOf(waiver), waiver])).values()];

  const found = new Set(flaws.map(identityOf));
  const stale = (tree.config.waivers ?? []).flatMap((waiver, index) =>
    isInScope(waiver) && waiver.reason.startsWith(REASON) && !found.has(identityOf(waiver)) ? index : [],
  );
  if (stale.length > 0) editConfig(transaction, tree, (text) => stale.reduceRight(withoutWaiver, text));
  if (added.length > 0) editConfig(transaction, tree, (text) => withWaivers(text, added));
  return added;
}
