// An imported schema is in use already, so its invalid names and defaults are no new errors. A waiver records that.
import { dirname } from "node:path";
import { TOLERATED_RULES } from "../../compat/rules/table.js";
import { checkTree } from "../../tree/check/check.js";
import { findingKey } from "../../tree/check/policy.js";
import { addWaivers, removeWaivers } from "../../tree/config/edit.js";
import type { Waiver } from "../../tree/config/types.js";
import { pathFrom } from "../../tree/files/disk.js";
import type { Transaction } from "../../tree/files/transaction.js";
import { protocolNamed } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";

/** How the reason starts, by which an import knows its own waivers. */
const REASON = "Imported as it is from ";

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
  const added = [...new Map(waivers.map((waiver) => [findingKey(waiver), waiver])).values()];

  const found = new Set(flaws.map(findingKey));
  const stale = (tree.config.waivers ?? []).flatMap((waiver, index) =>
    isInScope(waiver) && waiver.reason.startsWith(REASON) && !found.has(findingKey(waiver)) ? index : [],
  );
  removeWaivers(transaction, tree, stale);
  addWaivers(transaction, tree, added);
  return added;
}
